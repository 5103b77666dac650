package threadcritical

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// An RWMutex is a reader-writer lock that can be used wherever a [sync.RWMutex] can. It
// adds timed and cancellable waits and [RWMutex.Downgrade], and keeps working while any
// number of its waiters are suspended. It is not tied to a goroutine.
//
// A waiting writer holds back new readers, so a goroutine must not take the read lock
// twice. Neither side starves. There may be 67 million readers; more cause a panic.
//
// The zero RWMutex is unlocked, and must not be copied after first use. While readers
// collide and nobody writes, it owns a table of up to 4 KiB, which the next write drops.
//
// Unlock and Downgrade happen before the next successful call of either kind returns, and
// RUnlock happens before the next writer's. A call that fails orders nothing.
type RWMutex struct {
	m     Mutex // Its Held word counts the readers too; see readers.go.
	table atomic.Pointer[readerTable]
}

// Lock takes rw for writing, waiting for as long as anyone holds it.
func (rw *RWMutex) Lock() {
	if checking {
		rw.writer().checkedWait()
		return
	}
	if race.Enabled || !atomic.CompareAndSwapUint32(&rw.m.state.Held, lockstate.Free, lockstate.Locked) {
		rw.lockSlow()
	}
}

// TryLock takes rw for writing if nobody holds it, and reports whether it did.
func (rw *RWMutex) TryLock() bool { return rw.TryLockFor(0) }

// TryLockFor waits up to d to take rw for writing, and reports whether it did. If d is
// zero or less, it tries once. If it gives up, the readers behind it go in at once.
func (rw *RWMutex) TryLockFor(d time.Duration) bool {
	if checking {
		return rw.writer().checkedWaitFor(d)
	}
	return rw.afterReaders(rw.m.move(lockstate.Free, lockstate.Locked) || rw.writer().waitFor(d))
}

// LockContext waits to take rw for writing until ctx is done. It returns nil if it took rw,
// and ctx.Err() if not. If ctx is already done, it does not take even a free lock.
func (rw *RWMutex) LockContext(ctx context.Context) error {
	if checking {
		return rw.writer().checkedWaitContext(ctx)
	}
	err := ctx.Err()
	if err == nil && !rw.m.move(lockstate.Free, lockstate.Locked) {
		err = rw.writer().waitContext(ctx)
	}
	rw.afterReaders(err == nil)
	return err
}

// RLock takes rw for reading, waiting for as long as a writer holds it or waits for it.
func (rw *RWMutex) RLock() {
	if checking {
		rw.reader().checkedWait()
		return
	}
	// The plain load keeps readers that use the table from writing to this cache line.
	if race.Enabled || rw.m.state.Held != lockstate.Free || !atomic.CompareAndSwapUint32(&rw.m.state.Held, lockstate.Free, oneReader) {
		rw.rLockSlow()
	}
}

// TryRLock takes rw for reading, and reports whether it did. It fails if a writer holds
// rw, or waits for the readers that do.
func (rw *RWMutex) TryRLock() bool {
	if checking {
		return rw.TryRLockFor(0)
	}
	return rw.read(trying)
}

// TryRLockFor waits up to d to take rw for reading, and reports whether it did. If d is
// zero or less, it tries once.
func (rw *RWMutex) TryRLockFor(d time.Duration) bool {
	if checking {
		return rw.reader().checkedWaitFor(d)
	}
	return d > 0 && rw.read(newcomer) || rw.reader().waitFor(d)
}

// RLockContext is [RWMutex.LockContext] for a reader.
func (rw *RWMutex) RLockContext(ctx context.Context) error {
	if checking {
		return rw.reader().checkedWaitContext(ctx)
	}
	if err := ctx.Err(); err != nil || rw.read(newcomer) {
		return err
	}
	return rw.reader().waitContext(ctx)
}

// RUnlock undoes one successful call to take rw for reading. Any goroutine may call it, and it
// never waits for a waiter. It panics if rw has no reader, and leaves rw as it was.
func (rw *RWMutex) RUnlock() {
	if checking {
		rw.noteRUnlock()
	}
	if race.Enabled || rw.m.state.Held != oneReader || !atomic.CompareAndSwapUint32(&rw.m.state.Held, oneReader, lockstate.Free) {
		rw.rUnlockSlow()
	}
}

// Downgrade turns the write lock into a read lock, with no other writer in between, and lets
// in the readers that wait. It panics if rw is not locked for writing, and leaves rw as it was.
func (rw *RWMutex) Downgrade() {
	if checking {
		rw.noteDowngrade()
	}
	if !rw.m.move(lockstate.Locked, oneReader) {
		panic("threadcritical: RWMutex.Downgrade of a lock that is not locked for writing")
	}
	if room := rw.m.state.Room(); room != nil {
		nudgeReaders(room)
	}
	rw.m.answerRequests(readersFirst)
}

// AssertHeld panics unless rw is locked for writing. With the lockcheck tag, the caller
// must have locked it.
func (rw *RWMutex) AssertHeld() {
	if rw.m.held() != lockstate.Locked {
		panic("threadcritical: RWMutex.AssertHeld of a lock that is not locked for writing")
	}
	if checking {
		rw.m.assertHolder("RWMutex.AssertHeld")
	}
}

// AssertRHeld panics unless rw is locked, for reading or for writing. With the lockcheck tag,
// the caller must be one of those who locked it.
func (rw *RWMutex) AssertRHeld() {
	if !rw.hasReader() && rw.m.held() != lockstate.Locked {
		panic("threadcritical: RWMutex.AssertRHeld of a lock that is not locked")
	}
	if checking {
		rw.m.assertHolder("RWMutex.AssertRHeld")
	}
}

// RLocker returns a [sync.Locker] whose Lock and Unlock are rw's RLock and RUnlock.
func (rw *RWMutex) RLocker() sync.Locker { return (*rLocker)(rw) }

type rLocker RWMutex

func (r *rLocker) Lock()   { (*RWMutex)(r).RLock() }
func (r *rLocker) Unlock() { (*RWMutex)(r).RUnlock() }

const unlockOfUnwritten = "threadcritical: RWMutex.Unlock of a lock that is not locked for writing"

func (rw *RWMutex) writer() *contender { return &contender{m: &rw.m, rw: rw} }

func (rw *RWMutex) reader() *contender { return &contender{m: &rw.m, rw: rw, reading: true} }

//go:noinline
func (rw *RWMutex) lockSlow() {
	rw.afterReaders(race.Enabled && rw.m.take(false) || rw.writer().wait())
	runtime.KeepAlive(rw) // So that a stack dump shows which lock it is.
}

//go:noinline
func (rw *RWMutex) rLockSlow() {
	if t := rw.openTable(); t != nil && t.tryEnter() {
		return
	}
	rw.rLockContended()
}

// rLockContended stands apart so that readers who use the table do not pay for its frame.
func (rw *RWMutex) rLockContended() {
	if !rw.read(newcomer) {
		rw.reader().wait()
	}
	runtime.KeepAlive(rw)
}

// afterReaders shows the race detector that a writer which took rw comes after its readers.
func (rw *RWMutex) afterReaders(took bool) bool {
	if race.Enabled && took {
		race.Acquire(&rw.table)
	}
	return took
}
