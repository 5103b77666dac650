package critical_test

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

const earlyVariable = "THREADCRITICAL_TEST_EARLY"

// earlyCounts is worked out before any init function of this package, and before
// main. That is left to a child, where there can be one, so that other tests start cold.
var earlyCounts = func() map[string]int {
	if os.Getenv(earlyVariable) == "" && runtime.GOARCH != "wasm" {
		return nil
	}
	counts := map[string]int{}
	for _, kind := range locktest.Kinds() {
		counts[kind.Name] = contendEarly(kind.New())
	}
	return counts
}()

const earlyGoroutines, earlyRounds = 8, 50

// contendEarly makes sure of sleepers, and counts by a step that a second holder would break.
func contendEarly(l locktest.Lock) (count int) {
	var (
		started event.Manual
		changed = threadcritical.NewCond(l)
		calls   = locktest.Calls()
	)
	l.Lock()
	defer l.Unlock()
	locktest.Crowd(earlyGoroutines, func(i int) {
		started.Wait()
		for round := range earlyRounds {
			calls[(i+round)%len(calls)].Take(l)
			before := count
			runtime.Gosched()
			count = before + 1
			changed.Signal()
			l.Unlock()
		}
	})
	started.Set()
	for locktest.Waiters(l) < earlyGoroutines/2 && count == 0 {
		time.Sleep(time.Millisecond)
	}
	if count != 0 {
		return -1 // Somebody got in.
	}
	for count < earlyGoroutines*earlyRounds && changed.WaitFor(testenv.Patience) {
	}
	return count
}

func TestLocksExcludeFromVariableInitialisers(t *testing.T) {
	if earlyCounts == nil && !testenv.Isolate(t, earlyVariable+"=1") {
		return
	}
	for _, kind := range locktest.Kinds() {
		assert.Equal(t, earlyGoroutines*earlyRounds, earlyCounts[kind.Name], kind.Name)
	}
}
