package waitq

import (
	"context"
	"time"

	"github.com/threadcritical/threadcritical/internal/sched"
)

// Sleep waits for a wake, or for limit to run out. A managed thread counts as
// stopped meanwhile, and does not return while it is suspended. In a synctest
// bubble the goroutine is durably blocked, as in sync.Cond.Wait.
func (w *Waiter) Sleep(limit *Limit) Outcome {
	if w.thread != nil {
		w.thread.Block()
		defer w.thread.Unblock()
	}
	return w.sleep(limit)
}

// SleepForLock is Sleep for the waiter of a lock, which tells its thread by
// itself. Without a limit it acts as in sync.Mutex.Lock: it shows in the block
// profile, and is not durably blocked.
func (w *Waiter) SleepForLock(limit *Limit) Outcome {
	if !limit.Endless() {
		return w.sleep(limit)
	}
	if w.state.CompareAndSwap(awake, onSemaphore) {
		w.semaphore.Acquire()
	}
	return w.leave()
}

// sleep keeps nothing for reuse: sync.Pool has a lock that a frozen waiter could
// hold, and a channel or timer made in a bubble is fatal outside it.
func (w *Waiter) sleep(limit *Limit) Outcome {
	switch {
	case !w.Waiting():
	case limit.Endless():
		sched.Park(&w.state)
	case limit.timed() || sched.InBubble():
		w.parkUntil(limit)
	default:
		w.selectOn(limit.ctx)
	}
	return w.leave()
}

// parkUntil follows a bubble's clock, yet can be woken from outside the bubble.
func (w *Waiter) parkUntil(limit *Limit) {
	giveUp := func() { w.end(Withdrawn) }
	if limit.timed() {
		defer time.AfterFunc(time.Until(limit.deadline), giveUp).Stop()
	}
	if limit.ctx != nil {
		defer context.AfterFunc(limit.ctx, giveUp)()
	}
	sched.Park(&w.state)
}

// selectOn is faster than parkUntil, and takes none of the context's locks.
func (w *Waiter) selectOn(ctx context.Context) {
	w.bell = make(chan struct{})
	if !w.state.CompareAndSwap(awake, onBell) {
		return
	}
	select {
	case <-w.bell:
	case <-ctx.Done():
		w.state.CompareAndSwap(onBell, uintptr(Withdrawn))
	}
}
