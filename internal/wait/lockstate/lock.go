// Package lockstate lays out the memory of the locks. The algorithm is in the
// root package; the data is here so that package critical and C can see it too.
package lockstate

import (
	"context"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// Values of [Lock.Held]. An RWMutex has more.
const (
	Free     = 0
	Locked   = 1
	Reserved = 2 // Free, but newcomers stand back so that a starved waiter gets a turn.
)

// Bits of [Lock.Wanted], each a request to the next release. One that is set for
// nobody costs a needless wake, or a reservation that is taken back.
const (
	WakeParked  = 1 // Wake a goroutine that is parked in the room.
	WakeSleeper = 2 // Wake a thread that sleeps in the OS.
	Claim       = 8 // Reserve the lock, because that waiter is starved.
)

// A Lock is the state of a Mutex. It is all zeros whenever nobody holds it or waits.
type Lock struct {
	_ [0]atomic.Int64 // As after a sync.Mutex, the next field is aligned for 64-bit atomics.

	// Plain integers, because the atomic types put Unlock over the inlining budget.
	Held   uint32
	Wanted uint32

	room atomic.Pointer[Room] // Always nil in the global section, which C may own.
}

// A Request is how package critical waits for a Mutex: it passes one as the context of
// LockContext, in order to hear of the wait only if spinning fails.
type Request struct {
	context.Context
	Limit    waitq.Limit
	Observer Observer
}

// An Observer is told, once, if a wait has to sleep.
type Observer interface{ BeforeSleep() }
