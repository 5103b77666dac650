package threadcritical

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// A Cond is a condition variable whose waits can time out or be cancelled. It
// works with any [sync.Locker]. If the lock also has the method Unlocked(func()),
// as a critical.Section does, a wait lets go of every level and restores them all.
//
// A wait ends only for a Signal, a Broadcast, or its own limit; but the condition
// may have changed again by the time L is retaken, so wait in a loop. Signal and
// Broadcast happen before the waits that they end return. Neither ever waits for a
// waiter, though a Signal given to a waiter that has been frozen by force is spent.
//
// The zero Cond is ready once L is set. A Cond must not be copied after first use, and
// a copy panics. In a testing/synctest bubble it follows the rules of [sync.Cond].
type Cond struct {
	// L is held while the condition is read or changed.
	L sync.Locker

	line    waitq.Line
	waiters atomic.Pointer[waitq.Queue] // Each Broadcast takes the queue away, so it reaches nobody later.
	address atomic.Uintptr              // To notice a copy.
}

// NewCond returns a Cond that uses l.
func NewCond(l sync.Locker) *Cond { return &Cond{L: l} }

// Wait releases c.L, sleeps until [Cond.Signal] or [Cond.Broadcast] wakes it, and
// takes c.L again. The caller must hold c.L.
func (c *Cond) Wait() { c.wait("Wait", waitq.Limit{}) }

// WaitFor is [Cond.Wait] for at most d, and reports whether it was woken. Either
// way it returns holding c.L, which can take longer than d.
func (c *Cond) WaitFor(d time.Duration) bool { return c.wait("WaitFor", waitq.For(d)) }

// WaitContext is [Cond.Wait] until ctx is done. It returns nil if it was woken,
// and otherwise ctx.Err(), in which case it has used up no Signal. Either way it
// returns holding c.L.
func (c *Cond) WaitContext(ctx context.Context) error {
	if c.wait("WaitContext", waitq.Until(ctx)) {
		return nil
	}
	return ctx.Err()
}

// Signal wakes the goroutine that has waited longest, if there is one. The
// caller need not hold c.L. A thread suspended through package thread does not
// count: its wait ends too, and the Signal goes on to the next waiter.
func (c *Cond) Signal() {
	c.checkCopy("Signal")
	if c.line.Promise(1).Give() {
		return
	}
	if q := c.waiters.Load(); q != nil {
		q.Wake(waitq.Woken)
	}
}

// Broadcast wakes every goroutine that is waiting. The caller need not hold c.L.
func (c *Cond) Broadcast() {
	c.checkCopy("Broadcast")
	// Nobody is woken until both are taken, or it could wait again and be woken twice.
	line, q := c.line.Promise(math.MaxInt32), c.waiters.Load()
	// If the swap fails, another Broadcast has come since this one began, and serves for both.
	tookQueue := q != nil && !q.Empty() && c.waiters.CompareAndSwap(q, nil)
	line.Give()
	if tookQueue {
		q.WakeAll()
	}
}

// A leveledLocker can let go of all its levels at once.
type leveledLocker interface{ Unlocked(func()) }

// wait reports whether it was woken.
func (c *Cond) wait(call string, limit waitq.Limit) bool {
	c.checkCopy(call)
	c.checkHeld(call)
	if limit.Expired() {
		return false
	}
	switch c.L.(type) {
	case *Mutex, *RWMutex, *sync.Mutex: // No Unlock of these can panic now, which would strand a place in the line.
		if waitq.Suits(&limit, c.waiters.Load()) && c.line.Wait(c.L) {
			c.L.Lock()
			return true
		}
	}
	w := c.join()
	if l, ok := c.L.(leveledLocker); ok {
		return c.sleepUnlocked(l, w, limit) != waitq.Withdrawn
	}
	var how waitq.Outcome
	defer c.abandon(w, &how)
	c.L.Unlock()
	how = w.Sleep(&limit)
	c.L.Lock()
	return how != waitq.Withdrawn
}

func (c *Cond) join() *waitq.Waiter {
	q := c.waiters.Load()
	for ; q == nil; q = c.waiters.Load() {
		c.waiters.CompareAndSwap(nil, new(waitq.Queue))
	}
	w := waitq.NewWaiter()
	q.Push(w)
	if c.waiters.Load() != q {
		w.WakeSelf() // A Broadcast came during this call, perhaps too soon to see w.
	}
	return w
}

// sleepUnlocked stands apart so that only its callers pay for the closure.
func (c *Cond) sleepUnlocked(l leveledLocker, w *waitq.Waiter, limit waitq.Limit) (how waitq.Outcome) {
	defer c.abandon(w, &how)
	l.Unlocked(func() { how = w.Sleep(&limit) })
	return how
}

// abandon leaves no waiter behind, and uses up no Signal, if w has no outcome
// because c.L panicked on being released.
func (c *Cond) abandon(w *waitq.Waiter, how *waitq.Outcome) {
	if *how == 0 && w.Withdraw() == waitq.Woken {
		c.Signal()
	}
}

func (c *Cond) checkCopy(call string) {
	address := uintptr(unsafe.Pointer(c))
	if c.address.Load() != address && !c.address.CompareAndSwap(0, address) && c.address.Load() != address {
		panic("threadcritical: Cond." + call + " on a Cond that was copied")
	}
}

// checkHeld panics if it can tell that the caller does not hold c.L.
func (c *Cond) checkHeld(call string) {
	held := true
	switch l := c.L.(type) {
	case nil:
		panic("threadcritical: Cond." + call + " with no lock in L")
	case *Mutex:
		held = l.held() == lockstate.Locked
	case *RWMutex:
		held = l.m.held() == lockstate.Locked
	case *rLocker:
		held = (*RWMutex)(l).hasReader()
	case interface {
		leveledLocker
		Depth() int
	}:
		held = l.Depth() > 0
	}
	if !held {
		panic("threadcritical: Cond." + call + " by a goroutine that does not hold L")
	}
}
