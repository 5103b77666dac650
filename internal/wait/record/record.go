// Package record knows who waits for the locks and, in the lockcheck build, who holds
// them and in which order they were taken. All diagnostics read it.
//
// The list of waits has no lock of its own, because waiters add to it and may be frozen. They do
// so unseen by the race detector, which would take the waiters of different locks to be ordered.
// Without the tag, only Sections use it.
package record

import (
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// A Mode is the way in which a lock is held or waited for. It implies the lock's type.
type Mode uint8

// The modes. Only a Reader shares its lock.
const (
	Section Mode = iota
	Mutex
	Writer
	Reader
)

// Name says which lock is at address, for reports.
func (m Mode) Name(address uintptr) string {
	if address == uintptr(unsafe.Pointer(lockstate.GlobalSection())) {
		return "the global section"
	}
	kind := [...]string{Section: "section", Mutex: "Mutex", Writer: "RWMutex", Reader: "RWMutex"}[m]
	return kind + " 0x" + strconv.FormatUint(uint64(address), 16)
}

// Purpose is what follows the name of a lock that is held or wanted in this mode.
func (m Mode) Purpose() string {
	return [...]string{Writer: " for writing", Reader: " for reading"}[m]
}

// A Holder is a goroutine that holds a lock.
type Holder struct {
	Goroutine int64
	Mode      Mode
	Address   uintptr       // Of the lock.
	Site      func() string // Says where it took the lock.
	// HandsOver is true if another goroutine has unlocked for such a holder before.
	HandsOver bool
}

// StuckAfter is how long a goroutine may wait for a lock that it took itself before
// that is reported. Until then, another goroutine is presumed about to unlock it.
const StuckAfter = 5 * time.Second

// A Wait is one call's wait for a lock.
type Wait struct {
	Lock      *lockstate.Lock
	Mode      Mode
	Goroutine int64
	Since     time.Duration // By sched.Now.

	entry *entry
}

// Same reports whether w and other, which may be nil, are the same call's wait.
func (w *Wait) Same(other *Wait) bool { return other != nil && w.entry == other.entry }

// Address returns the address of the lock.
func (w *Wait) Address() uintptr { return uintptr(unsafe.Pointer(w.Lock)) }

// Name says which lock it is.
func (w *Wait) Name() string { return w.Mode.Name(w.Address()) }

// An entry leads to its lock only weakly, through the room. Otherwise the lock would always be
// reachable, and Go's leak profile would never list its waiters.
type entry struct {
	room      weak.Pointer[lockstate.Room]
	mode      Mode
	goroutine int64
	since     time.Duration
	ended     atomic.Bool
	next      atomic.Pointer[entry]
}

var list struct {
	first   atomic.Pointer[entry]
	pruneIn atomic.Int64 // Additions that may pass before the next pruning.
	pruning atomic.Bool  // Nobody waits for it, so a frozen pruner only lets the list grow.
}

// An Observer is the [lockstate.Observer] that lists a wait if it comes to a sleep.
type Observer struct {
	Lock  *lockstate.Lock
	Mode  Mode
	entry *entry
}

// BeforeSleep lists the caller as a waiter, until it calls [Observer.End]. It must have joined the lock's room.
func (o *Observer) BeforeSleep() {
	e := &entry{room: weakly(o.Lock.Room()), mode: o.Mode, goroutine: goroutine.ID(), since: sched.Now()}
	o.entry = e
	race.Release(e)
	race.Disable()
	for pushed := false; !pushed; {
		first := list.first.Load()
		e.next.Store(first)
		pushed = list.first.CompareAndSwap(first, e)
	}
	if list.pruneIn.Add(-1) < 0 && list.pruning.CompareAndSwap(false, true) {
		prune(e)
		list.pruning.Store(false)
	}
	race.Enable()
}

// weakly borrows the newest entry's pointer if it can. In a pile-up that spares each
// waiter a call to weak.Make, for which its stack would have to grow.
//
//go:norace
func weakly(room *lockstate.Room) weak.Pointer[lockstate.Room] {
	race.Disable()
	newest := list.first.Load()
	race.Enable()
	if newest != nil && newest.room.Value() == room {
		return newest.room
	}
	return weak.Make(room)
}

// End takes the wait off the list, if it is there.
func (o *Observer) End() {
	if o.entry != nil {
		o.entry.ended.Store(true)
	}
}

// prune unlinks the ended waits after kept. Preconditions: the caller has set list.pruning.
func prune(kept *entry) {
	const slack = 64
	live := int64(0)
	for e := kept.next.Load(); e != nil; e = kept.next.Load() {
		if e.ended.Load() {
			kept.next.Store(e.next.Load())
		} else {
			kept = e
			live++
		}
	}
	list.pruneIn.Store(slack + live)
}

// Waits returns the waits under way, newest first.
func Waits() (waits []*Wait) {
	for e := list.first.Load(); e != nil; e = e.next.Load() {
		race.Acquire(e)
		if room := e.room.Value(); room != nil && !e.ended.Load() {
			waits = append(waits, &Wait{room.Lock, e.mode, e.goroutine, e.since, e})
		}
	}
	return waits
}
