package event

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// interleave repeats step until the scheduler preempts it, at any instruction, then
// runs between, and lets that last step finish. Two goroutines that merely race
// seldom meet in a gap of a few instructions, and on a busy machine never.
//
// Preconditions: GOMAXPROCS is 1.
func interleave(step, between func()) {
	var started, stop atomic.Bool
	done := testenv.Go(func() {
		for started.Store(true); !stop.Load(); {
			step()
		}
	})
	for !started.Load() {
		runtime.Gosched()
	}
	stop.Store(true)
	between()
	<-done
}

func eachInterleaving(t *testing.T, trial func(*testing.T)) {
	if runtime.GOARCH == "wasm" || runtime.GOOS == "plan9" {
		t.Skip("no asynchronous preemption")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for i := 0; i < 40 && !t.Failed(); i++ {
		synctest.Test(t, trial)
	}
}

func TestWaiterThatArrivesDuringAnAutoSetDoesNotSleepThroughIt(t *testing.T) {
	eachInterleaving(t, func(t *testing.T) {
		var e Auto
		passed := false
		interleave(e.Set, func() {
			e.Reset()
			passed = e.WaitFor(time.Second)
		})
		require.False(t, !passed && e.TryWait())
	})
}

func TestManualSetDuringAWaitersArrivalIsNotLost(t *testing.T) {
	eachInterleaving(t, func(t *testing.T) {
		var (
			e Manual
			w *waitq.Waiter
		)
		interleave(func() {
			if w != nil {
				w.Withdraw()
			}
			w = waitq.NewWaiter()
			e.enlist(w)
		}, e.Set)
		require.False(t, w != nil && w.Waiting())
	})
}
