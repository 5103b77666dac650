//go:build faketime

package test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/futex"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

// These tests run on the Go Playground's clock. A failure is a hang that no timer can end,
// so run them with scripts/matrix.sh faketime.

func TestFakeTimePassesDuringShortEventWaits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const waits, gap = 100, 50 * time.Microsecond
	var e event.Auto
	start := time.Now()
	for range waits {
		time.AfterFunc(gap, e.Set)
		e.Wait()
	}
	assert.Equal(t, waits*gap, time.Since(start))
}

func TestFakeTimePassesDuringAWaitForTheGlobalSection(t *testing.T) {
	start := time.Now()
	<-locktest.Crowd(3, func(int) { critical.Do(func() { time.Sleep(time.Second) }) })
	assert.GreaterOrEqual(t, time.Since(start), 3*time.Second)
}

func TestFakeTimePassesDuringAFutexWait(t *testing.T) {
	assert.False(t, futex.WaitFor(new(atomic.Uint32), 0, time.Second))
}

func TestFakeTimeLetsATimedWaitInABubbleEnd(t *testing.T) {
	var m threadcritical.Mutex
	m.Lock()
	defer m.Unlock()
	locktest.Bubble(t, func(t *testing.T) { assert.False(t, m.TryLockFor(time.Second)) })
}
