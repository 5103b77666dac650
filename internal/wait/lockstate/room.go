package lockstate

import (
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// A Room is where the goroutines of one lock wait. The first that has to sleep makes it,
// and the last to leave drops it. Only the lock leads to it, so that Go's leak profile
// can tell when nobody is left to wake them.
type Room struct {
	Front   waitq.Queue // Woken before, and lost the lock to another; served first.
	Back    waitq.Queue // The rest, but for readers.
	Readers waitq.Queue

	// Answering is true from a wake until the woken waiter has taken the lock, asked again or
	// left. Meanwhile nobody else asks, and Unlock stays on its fast path.
	Answering atomic.Bool

	HotUntil atomic.Int64 // Until when a woken waiter lets the holder run on; see the root's spin.go.

	Wakes        atomic.Uint32 // Counts wakes, to show the watchdog that the lock is moving.
	Watch        atomic.Uint32 // Twice the number of calls to the watchdog, plus one while it watches.
	AskedInRound atomic.Uint32 // One more than the watchdog's round when it was last sent this room.

	Users     Refs // The calls that have joined.
	inspected atomic.Bool
	Lock      *Lock
}

// Refs counts the users of an object. Once it has fallen to 0 it stays there.
type Refs struct{ atomic.Int32 }

// TryAdd counts one more user, unless there are none left.
func (r *Refs) TryAdd() bool {
	for n := r.Load(); n > 0; n = r.Load() {
		if r.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

var globalRoom atomic.Pointer[Room]

func (l *Lock) roomPointer() *atomic.Pointer[Room] {
	if l.IsGlobal() {
		return &globalRoom
	}
	return &l.room
}

// Room returns the room of l, or nil if nobody sleeps. The race detector does not see it
// read l, which the next holder may be resetting while an Unlock is still under way.
func (l *Lock) Room() *Room {
	race.Disable()
	r := l.roomPointer().Load()
	race.Enable()
	if r != nil {
		race.Acquire(r)
	}
	return r
}

// Join returns the room of l, which stays its room until the caller calls [Room.Leave].
func (l *Lock) Join() *Room {
	for {
		old := l.Room()
		if old != nil && old.Users.TryAdd() {
			return old
		}
		r := &Room{Lock: l}
		r.Users.Store(1)
		race.Release(r)
		if l.roomPointer().CompareAndSwap(old, r) {
			return r
		}
	}
}

// Leave undoes [Lock.Join].
func (r *Room) Leave() {
	if r.Users.Add(-1) == 0 {
		r.Lock.roomPointer().CompareAndSwap(r, nil)
		for r.inspected.Load() {
			runtime.Gosched() // Inspect is two loads, and only the watchdog calls it.
		}
	}
}

// Inspect reads the words of r's lock for the watchdog, or returns zeros if everyone has
// left. Leave waits for it, so that no lock is read after its last call has returned.
func (r *Room) Inspect() (held, wanted uint32) {
	race.Disable() // Or the watchdog would seem to order the users of different locks.
	defer race.Enable()
	r.inspected.Store(true)
	if r.Users.Load() > 0 {
		held, wanted = atomic.LoadUint32(&r.Lock.Held), atomic.LoadUint32(&r.Lock.Wanted)
	}
	r.inspected.Store(false)
	return held, wanted
}

// HasParked reports whether a goroutine is parked in r.
func (r *Room) HasParked() bool { return !r.Back.Empty() || !r.Front.Empty() || !r.Readers.Empty() }
