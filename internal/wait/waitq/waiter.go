package waitq

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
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
//	awake -> a handle from sched.Park -> roused -> onBell or onSemaphore -> an Outcome
//
// and may skip any in the middle. An outcome carries the place of the waiter in its group.
const (
	awake       = 0
	onBell      = 2
	onSemaphore = 6
	vacant      = 7  // The seat, between waiters.
	roused      = 10 // Its lease has ended, so it must listen to its context by itself.
	placeShift  = 3
)

// A Waiter is one goroutine's place in one queue, for one sleep.
type Waiter struct {
	next   atomic.Pointer[Waiter]
	state  atomic.Uintptr // Only the leader's is used.
	leader *Waiter        // The waiter itself, unless it is in a group.
	place  uintptr        // Its index in the group.
	ticket uint64         // Rises along the queue.
	queue  *Queue
	thread managed.Thread

	bell      *bell
	semaphore sched.Semaphore
	isSeat    bool
	inDemand  bool // A waker or a lease may yet touch it.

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
	switch {
	case w.isSeat && w.inDemand:
		w.queue.seat.Store(nil) // It cannot be reused.
	case w.isSeat:
		w.state.Store(vacant)
	case how == Withdrawn && w.queue != nil:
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
		case awake, roused:
		case onBell:
			leader.bell.ring <- struct{}{}
		case onSemaphore:
			leader.semaphore.Release()
		default:
			sched.Ready(state)
		}
		return true
	}
}

// A Group is one goroutine's place in several queues. It sleeps and withdraws as
// one waiter, and the first wake to reach any member ends the wait.
type Group struct {
	// In no queue, so that a member left behind in one keeps no other queue's nodes alive.
	*Waiter
	// Members are to be pushed, each on one queue.
	Members []*Waiter
}

// NewGroup returns a group of n members for the calling goroutine.
func NewGroup(n int) Group {
	g := Group{NewWaiter(), make([]*Waiter, n)}
	for i := range g.Members {
		g.Members[i] = &Waiter{leader: g.Waiter, place: uintptr(i), thread: g.thread}
	}
	return g
}

// Leave returns the index of the member through which the wait ended, and lets
// the queues forget the group. Call it once, after the wait.
func (g Group) Leave() int {
	for _, w := range g.Members {
		if w.queue != nil {
			w.queue.noteWithdrawal()
		}
	}
	return int(g.state.Load() >> placeShift)
}
