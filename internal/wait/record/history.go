//go:build lockcheck

package record

import (
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Checking reports whether this is the lockcheck build.
const Checking = true

// SectionState is the memory of a Section. The global section has no slot, since C shares its layout.
type SectionState struct {
	lockstate.Section
	_ slot
}

// MutexState is the memory of a Mutex. A Section uses its own as one, so their slots line up.
type MutexState struct {
	lockstate.Lock
	_ [slotOffset - unsafe.Sizeof(lockstate.Lock{})]byte
	_ slot
}

// A slot is where a lock points to its history, as the data of an empty string. The
// collector follows that pointer and a reset clears it, but no comparison sees it:
// an idle lock still equals its zero value.
type slot string

const slotOffset = unsafe.Sizeof(lockstate.Section{})

var globalSlot atomic.Pointer[history]

// A history is what is known of one lock. Only the lock points to it strongly, so it dies
// when the lock is reset or collected. It does not point back, or a finalizer around
// the lock would never run.
type history struct {
	address uintptr // Tells the lock from a copy of it.
	self    weak.Pointer[history]
	id      uint32

	mu      sync.Mutex
	orderID uint32 // Stands for the lock in knownEdges. It changes when edges from it are withdrawn.
	holds   *hold  // Newest first.

	// When a goroutine with no hold calls RUnlock, there is no telling whose read lock that was.
	// The other readers are then only counted.
	nameless int

	handOvers *handOver
}

var lastID atomic.Uint32

func slotOf(l *lockstate.Lock) *atomic.Pointer[history] {
	if l.IsGlobal() {
		return &globalSlot
	}
	return (*atomic.Pointer[history])(unsafe.Add(unsafe.Pointer(l), slotOffset))
}

// findHistory returns the history of l, or nil if l has not been taken.
//
//go:norace
func findHistory(l *lockstate.Lock) *history {
	race.Disable()
	h := slotOf(l).Load()
	race.Enable()
	if h == nil || h.address != uintptr(unsafe.Pointer(l)) {
		return nil
	}
	race.Acquire(h)
	return h
}

func historyOf(l *lockstate.Lock) *history {
	for {
		if h := findHistory(l); h != nil {
			return h
		}
		startHistory(l)
	}
}

//go:norace
func startHistory(l *lockstate.Lock) {
	h := &history{address: uintptr(unsafe.Pointer(l))}
	h.self = weak.Make(h)
	race.Release(h)
	race.Disable()
	h.id = lastID.Add(1)
	h.orderID = h.id
	if old := slotOf(l).Load(); old == nil || old.address != h.address {
		slotOf(l).CompareAndSwap(old, h)
	}
	race.Enable()
	startSweeping()
}

// The record must not order the goroutines that use it, or it would hide their races.
// So its locks are hidden from the race detector, and so is each function (go:norace)
// that touches what they guard. Those cannot use maps, which the runtime reports itself.

func lockUnseen(mu *sync.Mutex) {
	race.Disable()
	mu.Lock()
	race.Enable()
}

func unlockUnseen(mu *sync.Mutex) {
	race.Disable()
	mu.Unlock()
	race.Enable()
}
