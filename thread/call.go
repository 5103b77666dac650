package thread

import (
	"container/list"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// callsPerYield makes Serve share its P. Goroutines that wake each other go ahead of all others
// until they are preempted, and locked ones seldom are: the P spends nearly all its time passing
// between their threads. This keeps the others' wait to a few milliseconds; a yield costs about one call.
const callsPerYield = 256

// A call is a function on its way to a thread, and its outcome on the way back.
type call struct {
	ctx   context.Context
	f     func() error
	place *list.Element // In the queue.

	// decided is set by whoever comes first: the thread, with the outcome, or a caller that gives up.
	decided  atomic.Bool
	answered chan struct{} // Closed if the thread came first.

	err        error
	panicValue any
}

// A callQueue holds the calls that a thread has not begun.
type callQueue struct {
	mu      sync.Mutex // Never held across a sleep or a safe point.
	waiting list.List  // Of *call, oldest first.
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
	c := &call{ctx: ctx, f: f, answered: make(chan struct{})}
	if err := t.enqueue(c); err != nil {
		return t.fail("Call", err)
	}
	t.notify()
	if self != nil {
		self.block()
		defer self.unblock()
	}
	if ended := ctx.Done(); ended != nil {
		select {
		case <-c.answered:
		case <-ended:
			t.dequeue(c)
			if !c.decided.Swap(true) {
				return ctx.Err()
			}
		}
	}
	<-c.answered
	if c.panicValue != nil {
		panic(c.panicValue)
	}
	return c.err
}

// answer hands the outcome to the caller, and reports false if that has given up.
func (c *call) answer() bool {
	if c.decided.Swap(true) {
		return false
	}
	close(c.answered)
	return true
}

// Serve, on the thread itself, runs bound calls until t is interrupted or ctx ends,
// and returns the interrupt's cause or ctx.Err(). Between calls t counts as stopped.
func (t *Thread) Serve(ctx context.Context) (err error) {
	t.mustBeCaller("Serve")
	defer context.AfterFunc(ctx, t.notify)()
	t.running(func() { err = t.serve(ctx) })
	return err
}

func (t *Thread) serve(ctx context.Context) error {
	for calls := 0; ; {
		t.honourRequests()
		if err := t.takeInterrupt(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if t.word.Load()&callBit == 0 {
			t.idle(ctx)
			continue
		}
		t.runNextCall()
		if calls++; calls%callsPerYield == 0 {
			runtime.Gosched()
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

// runNextCall runs the oldest call, if there is one.
func (t *Thread) runNextCall() {
	c := t.dequeue(nil)
	if c == nil {
		return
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
		if !c.answer() && c.panicValue != nil {
			panic(c.panicValue)
		}
	}()
	// The caller may not yet have woken to take a cancelled call back.
	if c.err = c.ctx.Err(); c.err == nil {
		c.err = c.f()
	}
	returned = true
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
	c.place = q.waiting.PushBack(c)
	t.word.Or(callBit)
	return nil
}

// dequeue removes and returns c, which may have left the queue already.
// If c is nil it takes the oldest call, or returns nil if there is none.
func (t *Thread) dequeue(c *call) *call {
	q := &t.calls
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting.Len() == 0 {
		return c
	}
	if c == nil {
		c = q.waiting.Front().Value.(*call)
	}
	q.waiting.Remove(c.place)
	if q.waiting.Len() == 0 {
		t.word.And(^uint32(callBit))
	}
	return c
}

func (q *callQueue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting.Len()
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
