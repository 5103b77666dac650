package waitq

import (
	"context"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// Sleep waits for a wake, or for limit to run out. A managed thread counts as
// stopped meanwhile, and does not return while it is suspended. In a synctest
// bubble the goroutine is durably blocked, as in sync.Cond.Wait.
func (w *Waiter) Sleep(limit *Limit) Outcome {
	thread := w.thread
	if thread != nil {
		thread.Block()
	}
	switch {
	case !w.Waiting():
	case limit.Endless():
		// Parked from here: after a switch, the return from each frame is mispredicted.
		if !w.paced() {
			sched.Park(&w.state)
		}
	case limit.needsCallback():
		w.parkUntil(limit)
	default:
		w.parkOrSelect(limit.ctx)
	}
	how := w.leave()
	if thread != nil {
		thread.Unblock()
	}
	return how
}

// SleepForLock is Sleep for the waiter of a lock, which tells its thread by
// itself. Without a limit it acts as in sync.Mutex.Lock: it shows in the block
// profile, and is not durably blocked.
func (w *Waiter) SleepForLock(limit *Limit) Outcome {
	switch {
	case !w.Waiting():
	case limit.needsCallback():
		w.parkUntil(limit)
	case limit.Cancellable():
		w.selectOn(limit.ctx, takeBell(), awake) // No lease, which would keep a goroutine after the lock is at rest.
	case w.state.CompareAndSwap(awake, onSemaphore):
		w.semaphore.Acquire()
	}
	return w.leave()
}

// parkUntil follows a bubble's clock, yet can be woken from outside the bubble.
func (w *Waiter) parkUntil(limit *Limit) {
	giveUp := func() {
		if !w.end(Withdrawn) && sched.InBubble() {
			// A waker outside may have yet to ready w. With no timer left, the bubble
			// would take itself for deadlocked, unless somebody waits as for a sync.Mutex.
			w.semaphore.Acquire()
			w.semaphore.Release() // For the other callback.
		}
	}
	if limit.timed() {
		defer time.AfterFunc(time.Until(limit.deadline), giveUp).Stop()
	}
	if limit.ctx != nil {
		defer context.AfterFunc(limit.ctx, giveUp)()
	}
	sched.Park(&w.state)
	w.semaphore.Release()
}

// selectOn is faster than parkUntil, and takes none of the context's locks. It
// sleeps if the state of w is still from, and sees to the return of b.
func (w *Waiter) selectOn(ctx context.Context, b *bell, from uintptr) {
	w.bell = b
	if w.state.CompareAndSwap(from, onBell) {
		select {
		case <-b.ring:
		case <-ctx.Done():
			if !w.state.CompareAndSwap(onBell, uintptr(Withdrawn)) {
				w.inDemand = true // The waker may be frozen, so the bell is left to it.
				return
			}
		}
	}
	b.giveBack()
}
