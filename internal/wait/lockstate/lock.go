// Package lockstate lays out the memory of the locks. The algorithm is in the
// root package; the data is here so that package critical, the diagnostics and C
// can see it too.
package lockstate

import (
	"iter"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// Values of [Lock.Held].
const (
	Free     = 0
	Locked   = 1
	Reserved = 2 // Free, but newcomers stand back so that a starved waiter gets a turn.
)

// Bits of [Lock.Wanted]. Unlock takes its slow path if any is set. A bit that is
// set for nobody costs one needless wake, or one reservation that lapses.
const (
	WakeParked  = 1 << iota // A goroutine is parked in the room.
	WakeSleeper             // A thread sleeps in the OS.
	GoSleeper               // That thread runs Go, and will see to the parked goroutines.
	Claim                   // A sleeper is starved: reserve the lock. Goroutines also use Room.ReserveAt.
)

// A Lock is the state of a Mutex.
type Lock struct {
	// Plain integers, because the atomic types put Unlock over the inlining budget.
	Held   uint32
	Wanted uint32

	room atomic.Pointer[Room] // Always nil in the global section, which C may own.
}

// A Room is where the goroutines of one lock wait. It is made when the first
// of them goes to sleep, and lives as long as the lock.
type Room struct {
	Front waitq.Queue // Parked again after losing a race; served first.
	Back  waitq.Queue // Parked for the first time.
	InOS  waitq.Queue // Asleep in the OS. Only the diagnostics read it.

	// Answering is true from a wake until the woken waiter has taken the lock or
	// asked again. Meanwhile nobody else asks, and Unlock stays on its fast path.
	Answering atomic.Bool

	GoSleepers atomic.Int32  // Goroutines asleep in the OS, frozen ones included.
	ReserveAt  atomic.Int64  // From when, by sched.Now, a wake reserves the lock for the goroutine woken.
	WokeAt     atomic.Int64  // When the last wake was given.
	HotUntil   atomic.Int64  // Until when a woken waiter lets the holder run on; see the root's spin.go.
	SleptAt    atomic.Int64  // When a goroutine last went to sleep in the OS.
	Wakes      atomic.Uint32 // Counts wakes, to show the watchdog that the lock is moving.
	Watch      atomic.Uint32 // Twice the number of calls to the watchdog, plus one while it watches.
}

// Room returns the room of l, or nil if nobody has slept yet.
func (l *Lock) Room() *Room {
	if l.IsGlobal() {
		return &globalRoom
	}
	return l.room.Load()
}

// EnsureRoom returns the room of l, making it if need be.
func (l *Lock) EnsureRoom() *Room {
	if l.Room() == nil {
		l.room.CompareAndSwap(nil, new(Room))
	}
	return l.Room()
}

// Waiters yields the goroutines that are asleep waiting for l.
func (l *Lock) Waiters() iter.Seq[*waitq.Waiter] {
	return func(yield func(*waitq.Waiter) bool) {
		r := l.Room()
		if r == nil {
			return
		}
		for _, q := range []*waitq.Queue{&r.InOS, &r.Front, &r.Back} {
			for w := range q.All() {
				if !yield(w) {
					return
				}
			}
		}
	}
}

// HasParked reports whether a goroutine is parked in r.
func (r *Room) HasParked() bool { return !r.Back.Empty() || !r.Front.Empty() }

// WakeParked wakes the goroutine whose turn is next, and reports whether there was one.
func (r *Room) WakeParked() bool { return r.Front.WakeOne() || r.Back.WakeOne() }
