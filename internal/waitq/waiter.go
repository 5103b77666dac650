package waitq

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/managed"
	"github.com/threadcritical/threadcritical/internal/sched"
)

// An Outcome says how a wait ended. Each is odd, unlike the other states of a waiter.
type Outcome uintptr

const (
	// Withdrawn means that the waiter left by itself, or that its limit ran out.
	Withdrawn Outcome = 1
	// Nudged means that the waiter was given nothing, and should look again.
	Nudged Outcome = 3
	// Woken means that a wake was spent on this waiter.
	Woken Outcome = 5
)

// The state of a waiter moves one way, by compare-and-swap:
//
//	awake -> onBell or a handle from sched.Park -> an Outcome
//
// and may skip the middle. An outcome carries the place of the waiter in its group.
const (
	awake      = 0
	onBell     = 2
	placeShift = 3
)

// A Waiter is one goroutine's place in one queue, for one sleep.
type Waiter struct {
	next   atomic.Pointer[Waiter]
	state  atomic.Uintptr // Only the leader's is used.
	leader *Waiter        // The first of the group; most often the waiter itself.
	place  uintptr        // Its index in the group.
	ticket uint64         // Rises along the queue.
	queue  *Queue
	bell   bell
	thread managed.Thread

	// Goroutine and Since describe the waiter in diagnostics. Set them before Push.
	Goroutine int64
	Since     time.Duration
}

// NewWaiter returns a waiter for the calling goroutine.
func NewWaiter() *Waiter {
	w := &Waiter{thread: managed.Current()}
	w.leader = w
	return w
}

// Waiting reports whether the wait has yet to end.
func (w *Waiter) Waiting() bool { return w.leader.state.Load()&1 == 0 }

// Withdraw ends the wait, unless a waker has just done so, and says which happened.
func (w *Waiter) Withdraw() Outcome {
	w.end(Withdrawn)
	return w.leave()
}

// WakeSelf ends the wait with [Woken], unless a waker has just ended it.
func (w *Waiter) WakeSelf() { w.end(Woken) }

// leave returns the outcome of a wait that has ended.
func (w *Waiter) leave() Outcome {
	how := Outcome(w.state.Load() & (1<<placeShift - 1))
	if how == Withdrawn {
		w.queue.noteWithdrawal()
	}
	return how
}

// end readies the goroutine, and reports false if the wait had already ended.
func (w *Waiter) end(how Outcome) bool {
	leader := w.leader
	for {
		state := leader.state.Load()
		if state&1 != 0 {
			return false
		}
		if !leader.state.CompareAndSwap(state, uintptr(how)|w.place<<placeShift) {
			continue
		}
		switch state {
		case awake:
		case onBell:
			leader.bell <- struct{}{}
		default:
			sched.Ready(state)
		}
		return true
	}
}

// A Group is one goroutine's place in several queues. It sleeps and withdraws
// through its first waiter, and the first wake to reach any of them ends the wait.
type Group []*Waiter

// NewGroup returns a group of n waiters for the calling goroutine; n must be positive.
func NewGroup(n int) Group {
	group := make(Group, n)
	group[0] = NewWaiter()
	for i := 1; i < n; i++ {
		group[i] = &Waiter{leader: group[0], place: uintptr(i), thread: group[0].thread}
	}
	return group
}

// Leave returns the index of the waiter through which the wait ended, and lets
// the other queues forget the group. Call it once, after the wait.
func (g Group) Leave() int {
	for _, w := range g {
		if w.queue != nil {
			w.queue.noteWithdrawal()
		}
	}
	return int(g[0].state.Load() >> placeShift)
}
