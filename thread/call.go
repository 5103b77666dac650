package thread

import (
	"context"
	"sync"
	"sync/atomic"
)

// A call is a function on its way to a thread, and its outcome on the way back.
type call struct {
	ctx context.Context
	f   func() error

	prev, next *call // Neighbours in the queue, whose lock guards them.

	// state      meaning                    next state (moved by)
	// watched    the caller is awake        parked (caller), answered (thread)
	// parked     the caller waits on ready  abandoned (caller), answered (thread, which sends on ready)
	// abandoned  the caller has left        answered (thread)
	state atomic.Uint32
	ready chan struct{}

	err        error
	panicValue any
}

const (
	watched = iota
	parked
	abandoned
	answered
)

// A callQueue holds the calls that a thread has not begun.
type callQueue struct {
	// eager means that the thread is awake and will take a call at once, so that a caller
	// does better to spin than to sleep. It may be wrong either way, at a cost in time only.
	eager atomic.Bool

	// spare holds answered calls. It is per thread, because a channel made in a
	// synctest bubble must not be used outside it.
	spare sync.Pool

	mu          sync.Mutex // Never held across a sleep or a safe point.
	first, last *call
	waiting     int
}

// Call runs f on t and returns its error: the way to use a C library that has thread-local
// state. Calls run one at a time, in order, when t is in [Thread.Serve] or [Thread.Safepoint].
// On t itself, Call just calls f. If f panics, Call panics with the same value and t lives on.
//
// If ctx ends first, Call returns ctx.Err(). If f has not begun by then, it never runs.
// If it has, it runs on, and a panic in it, having nowhere to go, ends the program.
// Call fails with [ErrNotStarted] or [ErrFinished] if t cannot answer.
//
// A thread answers no calls while it waits in Call, so calls must not form a cycle.
func (t *Thread) Call(ctx context.Context, f func() error) error {
	t.mustBeMade("Call")
	if f == nil {
		t.refuseNil("Call")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	self := Current()
	if self == t {
		return f()
	}
	c, _ := t.calls.spare.Get().(*call)
	if c == nil {
		c = &call{ready: make(chan struct{}, 1)}
	}
	c.ctx, c.f = ctx, f
	c.state.Store(watched)
	if err := t.enqueue(c); err != nil {
		return t.fail("Call", err)
	}
	t.nudge()
	if t.calls.eager.Load() {
		spinUntil(func() bool { return c.state.Load() == answered })
	}
	if c.state.Load() != answered && !t.awaitAnswer(ctx, c, self) {
		return ctx.Err()
	}
	if self != nil {
		self.honourRequests() // A stream of calls may never sleep.
	}
	if c.panicValue != nil {
		panic(c.panicValue)
	}
	err := c.err
	c.ctx, c.f, c.err = nil, nil, nil
	t.calls.spare.Put(c)
	return err
}

// awaitAnswer sleeps until t answers c, and reports whether it did before ctx ended.
// self is the caller's thread, or nil.
func (t *Thread) awaitAnswer(ctx context.Context, c *call, self *Thread) bool {
	if !c.state.CompareAndSwap(watched, parked) {
		return true
	}
	if self != nil {
		self.block()
		defer self.unblock()
	}
	if ended := ctx.Done(); ended != nil {
		select {
		case <-c.ready:
			return true
		case <-ended:
		}
		t.dequeue(c)
		if c.state.CompareAndSwap(parked, abandoned) {
			return false
		}
	}
	<-c.ready
	return true
}

// answer hands c back, and returns the state in which it found the caller.
// Unless that is abandoned, c may be reused at once.
func (c *call) answer() uint32 {
	was := c.state.Swap(answered)
	if was == parked {
		c.ready <- struct{}{}
	}
	return was
}

// Serve, on the thread itself, runs bound calls until t is interrupted or ctx ends,
// and returns the interrupt's cause or ctx.Err(). Between calls t counts as stopped.
func (t *Thread) Serve(ctx context.Context) (err error) {
	t.mustBeCaller("Serve")
	defer context.AfterFunc(ctx, t.nudge)()
	defer t.calls.eager.Store(false)
	t.running(func() { err = t.serve(ctx) })
	return err
}

func (t *Thread) serve(ctx context.Context) error {
	wanted := func() bool { return t.word.Load() != 0 }
	for {
		t.honourRequests()
		if err := t.takeInterrupt(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if t.word.Load()&callBit == 0 {
			t.calls.eager.Store(false)
			t.idle(ctx)
			continue
		}
		caller := t.runNextCall()
		if caller == parked {
			t.pace.shareProcessor()
		}
		spin := t.pace.worthSpinning(caller == watched)
		if spin != t.calls.eager.Load() {
			t.calls.eager.Store(spin)
		}
		if spin {
			spinUntil(wanted)
		}
	}
}

// idle sleeps, as stopped, until t may have something to do.
func (t *Thread) idle(ctx context.Context) {
	t.block()
	for t.word.Load()&(callBit|interruptBit) == 0 && ctx.Err() == nil {
		<-t.wake
	}
	t.unblock()
}

// runNextCall runs the oldest call, if there is one, and returns the state in which it found its caller.
func (t *Thread) runNextCall() (caller uint32) {
	c := t.dequeue(nil)
	if c == nil {
		return abandoned
	}
	outer, returned := t.inCall, false
	t.inCall = true
	defer func() {
		t.inCall = outer
		if !returned {
			if c.panicValue = recover(); c.panicValue == nil {
				c.err = t.fail("Call", errExited)
			}
		}
		if caller = c.answer(); caller == abandoned && c.panicValue != nil {
			panic(c.panicValue)
		}
	}()
	// The caller may not yet have woken to take a cancelled call back.
	if c.err = c.ctx.Err(); c.err == nil {
		c.err = c.f()
	}
	returned = true
	return
}

func (t *Thread) enqueue(c *call) error {
	if !t.started.Load() {
		return ErrNotStarted
	}
	q := &t.calls
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.word.Load()&doneBit != 0 {
		return ErrFinished
	}
	if q.last == nil {
		q.first = c
	} else {
		q.last.next = c
	}
	c.prev, q.last = q.last, c
	q.waiting++
	t.word.Or(callBit)
	return nil
}

// dequeue removes c, or the oldest call if c is nil. It returns nil if there is no such call.
func (t *Thread) dequeue(c *call) *call {
	q := &t.calls
	q.mu.Lock()
	defer q.mu.Unlock()
	if c == nil {
		c = q.first
	}
	if c == nil || c.prev == nil && c != q.first {
		return nil
	}
	if c.prev == nil {
		q.first = c.next
	} else {
		c.prev.next = c.next
	}
	if c.next == nil {
		q.last = c.prev
	} else {
		c.next.prev = c.prev
	}
	c.prev, c.next = nil, nil
	if q.waiting--; q.waiting == 0 {
		t.word.And(^uint32(callBit))
	}
	return c
}

func (q *callQueue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting
}

// refuseCalls fails the calls that t never began.
//
// Preconditions: t's doneBit is set, so no more can come.
func (t *Thread) refuseCalls() {
	for c := t.dequeue(nil); c != nil; c = t.dequeue(nil) {
		c.err = t.fail("Call", ErrFinished)
		c.answer()
	}
}
