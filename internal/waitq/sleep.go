package waitq

import (
	"context"
	"sync"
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
	if b := getBell(); b != nil {
		w.sleepOnBell(b, limit)
	} else {
		sched.Park(&w.state, sched.ForMutex)
	}
	return w.leave()
}

func (w *Waiter) sleep(limit *Limit) Outcome {
	switch {
	case !w.Waiting():
	case limit.Endless():
		sched.Park(&w.state, sched.ForCond)
	case sched.InBubble():
		w.sleepInBubble(limit)
	default:
		w.sleepOnBell(getBell(), limit)
	}
	return w.leave()
}

// sleepInBubble follows the bubble's clock, yet can be woken from outside it,
// which would be fatal for a channel made inside.
func (w *Waiter) sleepInBubble(limit *Limit) {
	giveUp := func() { w.end(Withdrawn) }
	if limit.timed() {
		defer time.AfterFunc(time.Until(limit.deadline), giveUp).Stop()
	}
	if limit.ctx != nil {
		defer context.AfterFunc(limit.ctx, giveUp)()
	}
	sched.Park(&w.state, sched.ForCond)
}

// A bell lets a select wait for a wake. It has room for that one wake, so a
// waker never waits, and it never belongs to a bubble.
type bell chan struct{}

var bells sync.Pool

// getBell returns nil if it would have to make a bell inside a bubble.
func getBell() bell {
	if b, ok := bells.Get().(bell); ok {
		return b
	}
	if sched.InBubble() {
		return nil
	}
	return make(bell, 1)
}

func (w *Waiter) sleepOnBell(b bell, limit *Limit) {
	w.bell = b
	rung := !w.state.CompareAndSwap(awake, onBell) || b.wait(limit)
	// If neither holds, a waker is about to ring. It may be frozen, so the bell
	// is left to it.
	if rung || w.state.CompareAndSwap(onBell, uintptr(Withdrawn)) {
		bells.Put(b)
	}
}

// wait reports whether the bell rang before limit ran out.
func (b bell) wait(limit *Limit) bool {
	if limit.Endless() {
		<-b
		return true
	}
	var cancelled <-chan struct{}
	if limit.ctx != nil {
		cancelled = limit.ctx.Done()
	}
	var timedOut <-chan time.Time
	if limit.timed() {
		// A new timer each time: under GODEBUG=asynctimerchan=1 a used one can hold an old tick.
		timer := time.NewTimer(time.Until(limit.deadline))
		defer timer.Stop()
		timedOut = timer.C
	}
	select {
	case <-b:
		return true
	case <-cancelled:
	case <-timedOut:
	}
	return false
}
