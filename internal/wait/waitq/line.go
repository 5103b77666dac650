package waitq

import (
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// A Line lets goroutines that wait with no limit share one sync.Cond, which saves each a
// Waiter and a channel: over half the cost of a hand-off. It stands in front of a [Queue].
// A goroutine joins it only while that is empty, so the order of arrival holds across both.
type Line struct {
	// Count is the number of waiters that no wake has been promised to. Its user may
	// turn 0 into -1, a wake that is kept for the next to join.
	Count atomic.Int32
	cond  atomic.Pointer[sync.Cond]
}

// Suits reports whether the caller may wait in a Line before q, which may be nil. There it
// could neither withdraw, nor be passed over while suspended.
func Suits(limit *Limit, q *Queue) bool {
	return limit.Endless() && (q == nil || q.Empty()) && managed.Current() == nil
}

// Wait sleeps until it is woken. Once the caller has its place in the line, Wait calls
// hook.Unlock, which must call [Line.Join]. Every call on l must pass the same hook.
func (l *Line) Wait(hook sync.Locker) {
	if l.cond.Load() == nil {
		l.cond.CompareAndSwap(nil, sync.NewCond(hook))
	}
	l.cond.Load().Wait()
	l.Count.Load() // Orders the waker before the caller, which sync.Cond does not.
}

// Join counts a waiter that has its place, so that no wake can be given to nobody.
func (l *Line) Join() {
	if l.Count.Add(1) == 0 {
		l.cond.Load().Signal()
	}
}

// Wake wakes up to n waiters, longest first, and reports whether there was one.
func (l *Line) Wake(n int32) bool {
	for count := l.Count.Load(); count > 0; count = l.Count.Load() {
		if taken := min(n, count); l.Count.CompareAndSwap(count, count-taken) {
			for range taken {
				l.cond.Load().Signal()
			}
			return true
		}
	}
	return false
}
