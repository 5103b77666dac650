package waitq

import (
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// Sleep waits for a wake, or for limit to run out. A managed thread counts as
// stopped meanwhile, and does not return while it is suspended.
func (w *Waiter) Sleep(limit *Limit) Outcome {
	if w.thread != nil {
		w.thread.Block()
		defer w.thread.Unblock()
	}
	return w.SleepForLock(limit)
}

// SleepForLock is Sleep for the waiter of a lock, which tells its thread by itself.
func (w *Waiter) SleepForLock(limit *Limit) Outcome {
	switch {
	case !w.Waiting():
	case w.ready == nil:
		w.gate.Lock()
	case w.bubble != 0:
		w.awaitInBubble(limit)
	default:
		limit.await(w.ready)
	}
	return w.Withdraw()
}

// awaitInBubble lets the bubble's clock run, although the waker may be outside the
// bubble, from where nothing can wake a goroutine that is durably blocked. So it polls
// before each sleep, and sleeps with a timer pending. After 0.2 s of that it takes the
// waker to be inside, and lets the bubble report a deadlock.
func (w *Waiter) awaitInBubble(limit *Limit) {
	const rounds, pollFor, quickestYield = 100, 2 * time.Millisecond, 20 * time.Nanosecond
	for range rounds {
		// The yields are counted too, because the Go Playground's clock stands still meanwhile.
		for end, left := sched.Now()+pollFor, pollFor/quickestYield; left > 0 && sched.Now() < end; left-- {
			if !w.Waiting() || limit.Expired() {
				return
			}
			runtime.Gosched()
		}
		round := limit.Within(time.Hour)
		round.await(w.ready)
	}
	if w.Waiting() {
		limit.await(w.ready)
	}
}
