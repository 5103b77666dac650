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

	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// A Queue holds waiters in order of arrival. The zero Queue is empty.
//
// It is a singly linked list. A waiter leaves by changing its own state, and
// is unlinked later. Three rules keep concurrent changes safe: links lead only to
// later waiters, the last node is never unlinked, and no node is used twice. A
// node that has dropped off the front links to itself, so that a goroutine that
// was woken and then frozen does not keep every later node alive.
//
// Ahead of the list is one seat that is used again and again, so that a lone
// waiter need not allocate.
type Queue struct {
	seat  atomic.Pointer[Waiter]
	pace  pace
	first atomic.Pointer[Waiter]
	hint  atomic.Pointer[Waiter] // At or before the last node.

	// Waiters with lower tickets belong to a WakeAll, which may still be under way.
	flushed  atomic.Uint64
	flushing atomic.Int32 // Calls to WakeAll under way. The seat is closed meanwhile.
	choosing atomic.Int32 // Those of them that have yet to raise flushed.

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

// Join adds a waiter for the calling goroutine at the back of q. The waiter may be
// reused, so it must not be touched once Sleep or Withdraw has returned.
func (q *Queue) Join(limit *Limit) *Waiter {
	// A timer could fire late, on the next goroutine in the seat.
	if managed.Current() == nil && !limit.needsCallback() && q.front() == nil && q.flushing.Load() == 0 {
		seat := q.seat.Load()
		if seat == nil {
			seat = NewWaiter()
			seat.queue, seat.isSeat = q, true
			if q.seat.CompareAndSwap(nil, seat) {
				return seat
			}
		} else if seat.state.CompareAndSwap(vacant, awake) {
			return seat
		}
	}
	w := NewWaiter()
	q.Push(w)
	return w
}

// Empty reports whether nobody is waiting.
func (q *Queue) Empty() bool { return q.seated() == nil && q.front() == nil }

func (q *Queue) seated() *Waiter {
	if seat := q.seat.Load(); seat != nil && seat.state.Load()&1 == 0 {
		return seat
	}
	return nil
}

// WakeOne wakes the longest waiter with [Woken], and reports whether there was
// one. Suspended threads ahead of it must not use the wake up, so they get [Nudged].
func (q *Queue) WakeOne() bool {
	for {
		w := q.seated()
		if w == nil {
			if w = q.front(); w == nil {
				return false
			}
			if q.seated() != nil {
				continue // Taken since the first look, and perhaps before w came.
			}
		}
		if w.thread != nil && w.thread.Suspended() {
			w.end(Nudged)
		} else if claimed := q.claimed(w); w.end(Woken) && !claimed {
			return true
		}
	}
}

// claimed reports whether a WakeAll under way may have counted w. In doubt it says
// yes: that wakes one more during a WakeAll, where no could leave a latecomer asleep.
func (q *Queue) claimed(w *Waiter) bool {
	if w.isSeat {
		return q.flushing.Load() != 0
	}
	return q.choosing.Load() != 0 || w.ticket < q.flushed.Load()
}

// WakeAll wakes everyone now waiting with [Woken], and nobody who comes later.
func (q *Queue) WakeAll() {
	if q.Empty() {
		return
	}
	q.flushing.Add(1)
	q.endBefore(q.claimList(), Woken)
	q.flushing.Add(-1)
}

// claimList marks those now in the list as a WakeAll's, and returns the first ticket that is not.
func (q *Queue) claimList() uint64 {
	if q.front() == nil {
		return 0
	}
	q.choosing.Add(1)
	limit := q.nextTicket()
	for old := q.flushed.Load(); old < limit && !q.flushed.CompareAndSwap(old, limit); {
		old = q.flushed.Load()
	}
	q.choosing.Add(-1)
	return limit
}

// NudgeAll is WakeAll with [Nudged], except that it may reach a latecomer too.
func (q *Queue) NudgeAll() {
	if !q.Empty() {
		q.endBefore(q.nextTicket(), Nudged)
	}
}

func (q *Queue) nextTicket() uint64 {
	if last := q.last(); last != nil {
		return last.ticket + 1
	}
	return 0
}

func (q *Queue) endBefore(ticket uint64, how Outcome) {
	if seat := q.seated(); seat != nil {
		seat.end(how)
	}
	for w := q.front(); w != nil && w.ticket < ticket; w = q.front() {
		w.end(how)
	}
}

// All yields the waiters that were pushed, in order. It may miss those that come or go meanwhile.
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

// front returns the longest waiter in the list, or nil.
func (q *Queue) front() *Waiter {
	if q.first.Load() == nil {
		return nil
	}
	return q.skipToFront()
}

// skipToFront is front, and drops the nodes on the way.
func (q *Queue) skipToFront() *Waiter {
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
