// Package waitq is the queue in which goroutines wait for a lock, a condition
// or an event.
//
// It has no lock. A goroutine that is frozen at any instruction of it stops no
// other, provided that it was waiting and not waking: a waker frozen between
// choosing a waiter and readying it keeps that waiter asleep.
//
// The order of a wait is always: push a new [Waiter], check the condition again,
// then either [Waiter.Withdraw] or [Waiter.Sleep].
package waitq

import (
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
)

// A Queue holds waiters in order of arrival. The zero Queue is empty.
//
// It is a singly linked list. A waiter leaves by changing its own state, and
// is unlinked later. Three rules keep concurrent changes safe: links lead only to
// later waiters, the last node is never unlinked, and no node is used twice. A
// node that has dropped off the front links to itself, so that a goroutine that
// was woken and then frozen does not keep every later node alive.
type Queue struct {
	first atomic.Pointer[Waiter]
	hint  atomic.Pointer[Waiter] // At or before the last node.

	// Withdrawals that may pass before the next sweep. Sweeping after half as
	// many as there are waiters keeps both time and memory linear.
	sweepIn atomic.Int32
}

// Push adds w, which must be new, at the back of q.
func (q *Queue) Push(w *Waiter) {
	w.queue = q
	race.Release(w)
	if q.first.Load() == nil && q.first.CompareAndSwap(nil, w) {
		return
	}
	last := q.hint.Load()
	if last == nil {
		last = q.head()
	}
	for last.next.Load() != nil || !last.next.CompareAndSwap(nil, w) {
		last = q.after(last)
	}
	q.hint.Store(w)
}

// Empty reports whether nobody is waiting.
func (q *Queue) Empty() bool { return q.front() == nil }

// Len counts the waiters. It is exact only while nobody comes or goes.
func (q *Queue) Len() (n int) {
	for w := q.head(); w != nil; w = q.after(w) {
		if w.Waiting() {
			n++
		}
	}
	return n
}

// Wake ends the longest wait with how, and reports whether there was one. Suspended
// threads ahead of it must not use the wake up, so they get [Nudged].
func (q *Queue) Wake(how Outcome) bool {
	for w := q.front(); w != nil; w = q.front() {
		if w.wake(how) {
			return true
		}
	}
	return false
}

// WakeAll wakes every waiter with [Woken]. It returns only when q is empty, so the
// caller first sends newcomers to another queue.
func (q *Queue) WakeAll() {
	for w := q.front(); w != nil; w = q.front() {
		w.end(Woken)
	}
}

// head returns the first node. The race detector does not see it read q, which a waiter
// that has returned may be resetting while a waker still looks for others.
func (q *Queue) head() *Waiter {
	race.Disable()
	w := q.first.Load()
	race.Enable()
	if w != nil {
		race.Acquire(w)
	}
	return w
}

// after returns the node to visit after w, or nil if w is the last.
func (q *Queue) after(w *Waiter) *Waiter {
	if next := w.next.Load(); next != w {
		return next
	}
	return q.head()
}

// front returns the longest waiter, or nil, and drops the nodes before it.
func (q *Queue) front() *Waiter {
	for {
		w := q.head()
		if w == nil || w.Waiting() {
			return w
		}
		next := w.next.Load()
		if next == nil {
			return nil
		}
		race.Disable() // As in head.
		dropped := q.first.CompareAndSwap(w, next)
		race.Enable()
		if dropped {
			w.next.Store(w)
		}
	}
}

// noteWithdrawal now and then unlinks the nodes of waiters that gave up, which
// would otherwise pile up behind one that is never woken.
func (q *Queue) noteWithdrawal() {
	if q.sweepIn.Add(-1) >= 0 {
		return
	}
	const slack = 16
	q.sweepIn.Store(slack)
	var waiting int32
	for kept := q.front(); kept != nil; {
		w := kept.next.Load()
		if w == nil || w == kept {
			break
		}
		if next := w.next.Load(); next != nil && next != w && !w.Waiting() {
			kept.next.CompareAndSwap(w, next)
			continue
		}
		kept = w
		waiting++
	}
	q.sweepIn.Store(slack + waiting/2)
}
