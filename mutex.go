package threadcritical

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// The algorithm, in brief; docs/design.md has the argument, and model/ checks it.
//
//	Held      meaning                      next (moved by)
//	Free      anyone may take it           Locked (anyone), Reserved (Unlock, on a claim)
//	Locked    somebody holds it            Free (Unlock)
//	Reserved  free, newcomers stand back   Locked (a woken waiter, TryLock), Free (Unlock, if nobody waits)
//
// A waiter spins (spin.go), asks for a wake in Wanted, looks at Held again, and
// sleeps (contend.go). Unlock stores Free and then looks at Wanted (release.go); it
// reserves the lock if the waiter is starved (fairness.go). Nobody is handed the
// lock and no waiter holds an inner one, so all that a frozen waiter can keep is a
// wake. The watchdog makes up for that (watchdog.go).
//
// Goroutines park in Go. The first waiters of the global section sleep in the
// OS, for which each critical_*.go supplies two functions:
//
//	osSleep(s, seen, limit)  sleeps until osWake, for about limit at most. It returns at
//	                         once if s.Generation is not seen, and may return early.
//	osWake(s)                wakes one sleeper, and waits for nothing that one can hold.

// A Mutex is a mutual exclusion lock that can be used wherever a [sync.Mutex]
// can. It adds timed and cancellable waits, and keeps working while any number
// of its waiters are suspended. It is not reentrant, and not tied to a goroutine.
//
// The zero Mutex is unlocked. A Mutex must not be copied after first use.
//
// Each Unlock happens before the next successful Lock, TryLock, TryLockFor or
// LockContext returns. A call that fails orders nothing.
//
// A running goroutine may overtake those that sleep, who are woken in order. The
// first of them gets a turn once it has waited for about half a millisecond.
type Mutex struct {
	state lockstate.Lock
}

// Lock takes m, waiting for as long as it is held.
func (m *Mutex) Lock() {
	if !atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) {
		m.lockSlow()
	}
}

// TryLock takes m if nobody holds it, and reports whether it did.
func (m *Mutex) TryLock() bool {
	return atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) || m.tryReserved()
}

// TryLockFor waits up to d for m, and reports whether it took it. If d is zero
// or less, it tries once.
func (m *Mutex) TryLockFor(d time.Duration) bool {
	return atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) || m.tryLockForSlow(d)
}

// LockContext waits for m until ctx is done. It returns nil if it took m, and
// ctx.Err() if not. If ctx is already done, it does not take even a free lock.
//
//go:nosplit
func (m *Mutex) LockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) {
		return nil
	}
	return m.lockContextSlow(ctx)
}

const unlockOfUnlocked = "threadcritical: Mutex.Unlock of a mutex that is not locked"

var endless waitq.Limit

//go:noinline
func (m *Mutex) lockSlow() { m.contend(&endless) }

func (m *Mutex) tryLockForSlow(d time.Duration) bool {
	if d <= 0 {
		return m.tryReserved()
	}
	limit := waitq.For(d)
	return m.contend(&limit)
}

func (m *Mutex) lockContextSlow(ctx context.Context) error {
	limit := waitq.Until(ctx)
	took := m.contend(&limit)
	// Cancellation wins a tie. Unlock passes the wake on.
	err := ctx.Err()
	if took && err != nil {
		m.Unlock()
	}
	return err
}
