package lockstate

import (
	"sync/atomic"
	"time"
)

// Sleep is all that a thread needs to sleep in the OS, or to wake one that does.
// It holds no pointer and its zero value is ready, so it may live in C memory.
// It must not move once used. Its layout is the same on every back end.
type Sleep struct {
	// Generation advances before every wake. On Linux it is the (private) futex word.
	Generation atomic.Uint32
	// Sleepers counts the threads that sleep here, or are about to.
	Sleepers atomic.Uint32
	// Handle is Windows' auto-reset Event: 0 until the first sleep, then never closed.
	Handle atomic.Uintptr
	// NextSlot is where the next wake starts to look, so that sleepers take turns.
	NextSlot atomic.Uint32
	// Slots serve the pthread back end. The others never touch their pages.
	Slots [64]Slot
}

// A Slot is a pthread mutex and condition variable, lent to one sleeper at a
// time. Whoever borrows it first initialises it, so nobody waits for that.
type Slot struct {
	// State is a set of the Slot bits below, and 0 while the slot is free.
	State atomic.Uint32
	// Ready is 1 once Mutex and Cond are initialised. Only the borrower uses it.
	Ready uint32
	// Deadline is when the sleep times out, in nanoseconds of CLOCK_MONOTONIC.
	Deadline atomic.Int64
	// Room for a pthread_mutex_t, a pthread_cond_t and the borrower's struct timespec.
	Mutex   [8]uint64
	Cond    [6]uint64
	Timeout [2]uint64
}

// The bits of [Slot.State].
const (
	SlotBorrowed   = 1 << iota // a sleeper has the slot
	SlotAsleep                 // that sleeper wants a signal
	SlotSignalling             // a waker has the slot, which is not lent again until it has done
)

// BlindSleep is the longest sleep of a thread that has no OS object, and that no
// wake can therefore reach. Shorter costs CPU; longer leaves the lock idle.
const BlindSleep = time.Millisecond
