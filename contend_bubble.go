package threadcritical

import (
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// standInForWatchdog waits for a release that may have missed this waiter's
// request to become visible. It serves in a synctest bubble, where no watchdog can start.
func (c *contender) standInForWatchdog(w *waitq.Waiter) {
	c.poll(w, 100*time.Microsecond)
}

// sleepInBubble makes one sleep of a limited wait. That lets the bubble's clock
// run, although the holder may be outside, on the real one.
func (c *contender) sleepInBubble(w *waitq.Waiter) waitq.Outcome {
	// Give such a holder real time to finish, and keep a timer pending so that
	// the bubble does not take itself for deadlocked.
	c.poll(w, 2*time.Millisecond)
	limit := c.limit.Within(time.Hour)
	return w.SleepForLock(&limit)
}

// poll yields for d of real time, or until the lock is free or w is woken.
func (c *contender) poll(w *waitq.Waiter, d time.Duration) {
	// Counted too, as in yield.
	for end, left := sched.Now()+d, d/leastYield; left > 0 && sched.Now() < end; left-- {
		if c.m.held() == lockstate.Free || w != nil && !w.Waiting() {
			return
		}
		runtime.Gosched()
	}
}
