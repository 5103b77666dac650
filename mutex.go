package threadcritical

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The algorithm, in brief; docs/design.md has the argument, and model/ checks it.
//
//	Held      meaning                      next (moved by)
//	Free      anyone may take it           Locked (anyone), Reserved (Unlock, on a claim)
//	Locked    somebody holds it            Free (Unlock)
//	Reserved  free, newcomers stand back   Locked (a woken waiter, TryLock), Free (Unlock, if nobody waits)
//
// A waiter spins (spin.go), joins a queue, asks for a wake in Wanted, looks at Held
// again, and sleeps (contend.go). Unlock stores Free and then looks at Wanted
// (release.go). Nobody is handed the lock and no waiter holds an inner one, so all that
// a frozen waiter can keep is a wake. The watchdog makes up for that (watchdog.go).
//
// Goroutines park in Go. The first waiter of the global section sleeps in the
// OS, for which each critical_*.go supplies two functions:
//
//	osSleep(s, seen, limit)  sleeps until osWake, for about limit at most. It returns at
//	                         once if s.Generation is not seen, and may return early.
//	osWake(s)                wakes one sleeper, and waits for nothing that one can hold.

// A Mutex is a mutual exclusion lock that can be used wherever a [sync.Mutex]
// can. It adds timed and cancellable waits, and keeps working while any number
// of its waiters are suspended. It is not reentrant, and not tied to a goroutine.
//
// The zero Mutex is unlocked, and a Mutex that nobody holds or waits for is
// zero again. It must not be copied while in use.
//
// Each Unlock happens before the next successful Lock, TryLock, TryLockFor or
// LockContext returns. A call that fails orders nothing.
//
// A running goroutine may overtake those that sleep, who are woken in order. One
// that is woken in vain after a millisecond of waiting gets the next turn.
type Mutex struct {
	state mutexState
}

// Lock takes m, waiting for as long as it is held.
func (m *Mutex) Lock() {
	if checking {
		(&contender{m: m}).checkedWait()
		return
	}
	if !atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) {
		m.lockSlow()
	}
}

// TryLock takes m if nobody holds it, and reports whether it did.
func (m *Mutex) TryLock() bool {
	if checking {
		return m.TryLockFor(0)
	}
	return atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) || m.take(true)
}

// TryLockFor waits up to d for m, and reports whether it took it. If d is zero
// or less, it tries once.
func (m *Mutex) TryLockFor(d time.Duration) bool {
	if checking {
		return (&contender{m: m}).checkedWaitFor(d)
	}
	return atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) || m.tryLockForSlow(d)
}

// LockContext waits for m until ctx is done. It returns nil if it took m, and
// ctx.Err() if not. If ctx is already done, it does not take even a free lock.
//
//go:nosplit
func (m *Mutex) LockContext(ctx context.Context) error {
	if checking {
		return (&contender{m: m}).checkedWaitContext(ctx)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if atomic.CompareAndSwapUint32(&m.state.Held, lockstate.Free, lockstate.Locked) {
		return nil
	}
	return m.lockContextSlow(ctx)
}

// AssertHeld panics unless m is locked. With the lockcheck tag, the caller must have locked it.
func (m *Mutex) AssertHeld() {
	if m.held() != lockstate.Locked {
		panic("threadcritical: Mutex.AssertHeld of a mutex that is not locked")
	}
	if checking {
		m.assertHolder("Mutex.AssertHeld")
	}
}

const unlockOfUnlocked = "threadcritical: Mutex.Unlock of a mutex that is not locked"

//go:noinline
func (m *Mutex) lockSlow() {
	c := contender{m: m}
	c.wait()
	runtime.KeepAlive(m) // So that a stack dump shows which lock it is.
}

func (m *Mutex) tryLockForSlow(d time.Duration) bool {
	c := contender{m: m}
	return c.waitFor(d)
}

func (m *Mutex) lockContextSlow(ctx context.Context) error {
	c := contender{m: m}
	return c.waitContext(ctx)
}

func (m *Mutex) held() uint32 { return atomic.LoadUint32(&m.state.Held) }

func (m *Mutex) move(from, to uint32) bool {
	return atomic.CompareAndSwapUint32(&m.state.Held, from, to)
}

// take takes m if it has no holder, and is not reserved for another.
func (m *Mutex) take(evenIfReserved bool) bool {
	for held := m.held(); vacant(held) && (held != lockstate.Reserved || evenIfReserved); held = m.held() {
		if m.move(held, lockstate.Locked) {
			return true
		}
	}
	return false
}

// vacant reports whether held shows no holder of any kind.
func vacant(held uint32) bool { return held&^(lockstate.Reserved|closed) == 0 }
