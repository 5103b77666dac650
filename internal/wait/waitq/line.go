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
	gate  atomic.Pointer[gate]
}

// A gate is a sync.Cond that is its own Locker, so that it hears when a waiter has its place.
type gate struct {
	cond sync.Cond

	// Set only while a waiter has yet to be counted. One joins at a time, or a wake promised to
	// a counted waiter could go to one ahead of it that is not. A pointer that stayed would
	// also make a cycle, and a finalizer around the Line would never run.
	joining atomic.Pointer[Line]
	held    sync.Locker
}

// Suits reports whether the caller may wait in a Line before q, which may be nil. There it
// could neither withdraw, nor be passed over while suspended.
func Suits(limit *Limit, q *Queue) bool {
	return limit.Endless() && (q == nil || q.Empty()) && managed.Current() == nil
}

// Wait joins the line, unlocks held unless that is nil, and sleeps until it is woken.
// It reports false, having done nothing, if another goroutine is joining.
func (l *Line) Wait(held sync.Locker) bool {
	if l.gate.Load() == nil {
		g := new(gate)
		g.cond.L = g
		l.gate.CompareAndSwap(nil, g)
	}
	g := l.gate.Load()
	if !g.joining.CompareAndSwap(nil, l) {
		return false
	}
	g.held = held
	g.cond.Wait()
	l.Count.Load() // Orders the waker before the caller, which sync.Cond does not.
	return true
}

func (*gate) Lock() {}

// Unlock counts the waiter only now that it has its place, so that no wake can be given to nobody.
func (g *gate) Unlock() {
	held := g.held
	g.held = nil
	if g.joining.Load().Count.Add(1) == 0 {
		g.cond.Signal()
	}
	g.joining.Store(nil)
	if held != nil {
		held.Unlock()
	}
}

// Wakes have been promised to waiters in a [Line], and have yet to be given.
type Wakes struct {
	gate *gate
	n    int32
}

// Promise sets aside a wake for each of up to n waiters, longest first.
func (l *Line) Promise(n int32) Wakes {
	for count := l.Count.Load(); count > 0; count = l.Count.Load() {
		// The gate is read first: a waiter that has been woken may reset l.
		if w := (Wakes{l.gate.Load(), min(n, count)}); l.Count.CompareAndSwap(count, count-w.n) {
			return w
		}
	}
	return Wakes{}
}

// Give wakes the waiters, and reports whether there was one.
func (w Wakes) Give() bool {
	for range w.n {
		w.gate.cond.Signal()
	}
	return w.n > 0
}
