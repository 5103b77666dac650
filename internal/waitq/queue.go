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
	"iter"
	"sync/atomic"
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

	// Waiters with lower tickets belong to a WakeAll, which may still be under way.
	flushed atomic.Uint64

	// Withdrawals that may pass before the next sweep. Sweeping after half as
	// many as there are waiters keeps both time and memory linear.
	sweepIn atomic.Int32
}

// Push adds w, which must be new, at the back of q.
func (q *Queue) Push(w *Waiter) {
	w.queue = q
	for {
		last := q.last()
		if last == nil {
			if q.first.CompareAndSwap(nil, w) {
				return
			}
			continue
		}
		w.ticket = last.ticket + 1
		if last.next.CompareAndSwap(nil, w) {
			if last != q.first.Load() {
				q.hint.Store(w)
			}
			return
		}
	}
}

// Empty reports whether nobody is waiting.
func (q *Queue) Empty() bool { return q.front() == nil }

// WakeOne wakes the longest waiter with [Woken], and reports whether there was
// one. Suspended threads ahead of it must not use the wake up, so they get [Nudged].
func (q *Queue) WakeOne() bool {
	for w := q.front(); w != nil; w = q.front() {
		if w.thread != nil && w.thread.Suspended() {
			w.end(Nudged)
		} else if flushed := w.ticket < q.flushed.Load(); w.end(Woken) && !flushed {
			return true
		}
	}
	return false
}

// WakeAll wakes everyone now waiting with [Woken], and nobody who comes later.
func (q *Queue) WakeAll() {
	if q.Empty() {
		return
	}
	limit := q.last().ticket + 1
	for old := q.flushed.Load(); old < limit && !q.flushed.CompareAndSwap(old, limit); {
		old = q.flushed.Load()
	}
	q.endBefore(limit, Woken)
}

// NudgeAll is WakeAll with [Nudged].
func (q *Queue) NudgeAll() {
	if !q.Empty() {
		q.endBefore(q.last().ticket+1, Nudged)
	}
}

func (q *Queue) endBefore(ticket uint64, how Outcome) {
	for w := q.front(); w != nil && w.ticket < ticket; w = q.front() {
		w.end(how)
	}
}

// All yields the waiters in order. It may miss those that come or go meanwhile.
func (q *Queue) All() iter.Seq[*Waiter] {
	return func(yield func(*Waiter) bool) {
		var unseen uint64
		for w := q.first.Load(); w != nil; w = q.after(w) {
			if w.ticket >= unseen && w.Waiting() && !yield(w) {
				return
			}
			unseen = max(unseen, w.ticket+1)
		}
	}
}

// after returns the node to visit after w, or nil if w is the last.
func (q *Queue) after(w *Waiter) *Waiter {
	if next := w.next.Load(); next != w {
		return next
	}
	return q.first.Load()
}

func (q *Queue) last() *Waiter {
	w := q.hint.Load()
	if w == nil {
		w = q.first.Load()
	}
	for w != nil {
		next := q.after(w)
		if next == nil {
			break
		}
		w = next
	}
	return w
}

// front drops the nodes ahead of the longest waiter, and returns it or nil.
func (q *Queue) front() *Waiter {
	for {
		w := q.first.Load()
		if w == nil || w.Waiting() {
			return w
		}
		next := w.next.Load()
		if next == nil {
			return nil
		}
		if q.first.CompareAndSwap(w, next) {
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
