//go:build lockcheck

package lockcheck

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

type (
	mutex   = threadcritical.Mutex
	rwMutex = threadcritical.RWMutex
)

const cycleReport = "lock order cycle"

// eachKind runs test on every kind of lock that can be made anew. A report takes a
// quarter of a second, so the tests run side by side.
func eachKind(t *testing.T, test func(t *testing.T, newLock func() locktest.Lock)) {
	t.Parallel()
	for name, newLock := range map[string]func() locktest.Lock{
		"Mutex":   func() locktest.Lock { return new(mutex) },
		"writer":  func() locktest.Lock { return new(rwMutex) },
		"reader":  func() locktest.Lock { return locktest.ReadSide(new(rwMutex)) },
		"Section": func() locktest.Lock { return new(critical.Section) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newLock)
		})
	}
}

// nest takes the locks one inside another and releases them. It returns the report, or "".
func nest(locks ...sync.Locker) string {
	return locktest.PanicOf(func() {
		for _, l := range locks {
			l.Lock()
			defer l.Unlock()
		}
	})
}

// nextLine returns the line after the caller's, as reports show it.
func nextLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line+1)
}
