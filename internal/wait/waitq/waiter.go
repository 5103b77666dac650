package waitq

import (
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// An Outcome says how a wait ended.
type Outcome uint32

const (
	// Withdrawn means that the waiter left by itself, or that its limit ran out.
	Withdrawn Outcome = iota + 1
	// Nudged means that the waiter was given nothing, and should look again.
	Nudged
	// Woken means that a wake was spent on this waiter.
	Woken

	outcomeBits = 2
)

// A Waiter is one goroutine's place in one queue, for one sleep.
type Waiter struct {
	next  atomic.Pointer[Waiter]
	queue *Queue

	// A waiter is its own leader, unless it is a member of a [Group].
	leader *Waiter
	// In a leader: 0, until one compare-and-swap ends the wait with an Outcome, above
	// which is the index of the member that it came through. In a member: that index.
	state atomic.Uint32

	bubble uint32 // If not 0, only a goroutine in this synctest bubble may close ready.
	thread managed.Thread

	// The goroutine sleeps until ready is closed or, if that is nil, until gate is unlocked.
	ready chan struct{}
	gate  sync.Mutex
}

// NewWaiter returns a waiter for the calling goroutine. It sleeps on a channel, so in a
// synctest bubble it is durably blocked, and must not be woken from outside.
func NewWaiter() *Waiter {
	w := &Waiter{thread: managed.Current(), ready: make(chan struct{})}
	w.leader = w
	return w
}

// NewSharedWaiter is NewWaiter for a waiter that a goroutine outside its bubble may try to wake.
func NewSharedWaiter() *Waiter {
	w := NewWaiter()
	w.bubble = sched.Bubble()
	return w
}

// NewLockWaiter is NewSharedWaiter, but without a limit the waiter sleeps on a sync.Mutex of
// its own. Go's profiles, metrics and bubbles then treat it exactly as a waiter of sync.Mutex,
// and blame whoever wakes it.
func NewLockWaiter(limit *Limit) *Waiter {
	if !limit.Endless() {
		return NewSharedWaiter()
	}
	w := &Waiter{thread: managed.Current()}
	w.leader = w
	w.gate.Lock()
	return w
}

// Waiting reports whether the wait has yet to end.
func (w *Waiter) Waiting() bool { return w.leader.state.Load() == 0 }

// Withdraw ends the wait, unless a waker has just done so, and says which happened.
func (w *Waiter) Withdraw() Outcome {
	if w.Waiting() && w.state.CompareAndSwap(0, uint32(Withdrawn)) && w.queue != nil {
		w.queue.noteWithdrawal()
	}
	return Outcome(w.state.Load() & (1<<outcomeBits - 1))
}

// WakeSelf ends the wait with [Woken], unless a waker has just ended it.
func (w *Waiter) WakeSelf() { w.end(Woken) }

// wake ends the wait, and reports whether that used up a wake. A waiter that could not
// act on one at once is only nudged.
func (w *Waiter) wake(how Outcome) bool {
	switch {
	case w.bubble != 0 && w.bubble != sched.Bubble():
		w.state.CompareAndSwap(0, uint32(Nudged)) // It polls; see awaitInBubble.
	case w.thread != nil && w.thread.Suspended():
		w.end(Nudged)
	default:
		return w.end(how)
	}
	return false
}

// end readies the goroutine, and reports false if the wait had already ended.
func (w *Waiter) end(how Outcome) bool {
	leader, state := w.leader, uint32(how)
	if leader != w {
		state |= w.state.Load() << outcomeBits
	}
	if !leader.state.CompareAndSwap(0, state) {
		return false
	}
	if leader.ready != nil {
		close(leader.ready)
	} else {
		leader.gate.Unlock()
	}
	return true
}
