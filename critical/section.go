package critical

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// A Section is a reentrant lock: the goroutine that holds it can take it again,
// and holds it until it has unlocked as many times. It waits as a
// [threadcritical.Mutex] does, with the same guarantee for suspended waiters.
//
// The zero Section is unlocked, and a Section that nobody holds or waits for is
// zero again. It must not be copied while in use.
//
// The Unlock that releases it happens before the next goroutine takes it. A call
// that fails to take it orders nothing. Taking more than 2,147,483,647 levels panics.
//
// An [iter.Pull] iterator runs on a goroutine of its own, so it does not hold its
// caller's sections. Go lends one goroutine to foreign threads in turn, so a
// callback from C must unlock a Section before it returns.
type Section struct {
	state record.SectionState
}

// Lock takes s, waiting for as long as another goroutine holds it.
//
//go:nosplit
func (s *Section) Lock() {
	if record.Checking && s.Depth() == 0 {
		record.Check(&s.state.Lock, record.Section)
		defer s.noteFirstLevel(true)
	}
	if s.unusual() == 0 {
		// The id is a call, which costs least after the swap; takeFree would cost a branch.
		if owner := s.state.Owner(); owner == 0 {
			if atomic.CompareAndSwapUint32(&s.state.Lock.Held, lockstate.Free, lockstate.Locked) {
				s.state.SetOwner(goroutine.Unchecked())
				return
			}
		} else if owner == goroutine.Unchecked() {
			s.deepen("Lock")
			return
		}
	} else if s.byThread() && s.state.Owner() == 0 && s.takeFree() {
		identity.OrderWithC()
		runtime.LockOSThread()
		if !s.ownQuickly(identity.KnownThread(), goroutine.Unchecked()) {
			runtime.UnlockOSThread()
			s.own()
		}
		return
	}
	s.take("Lock", func() bool { return s.wait(context.Background(), waitq.Limit{}) == nil })
}

// TryLock takes s unless another goroutine holds it, and reports whether it did.
func (s *Section) TryLock() bool { return s.tryLockFor("TryLock", 0) }

// TryLockFor waits up to d for s, and reports whether it took it. If d is zero
// or less, it tries once.
func (s *Section) TryLockFor(d time.Duration) bool { return s.tryLockFor("TryLockFor", d) }

//go:nosplit
func (s *Section) tryLockFor(call string, d time.Duration) bool {
	if record.Checking && s.Depth() == 0 {
		defer s.noteFirstLevel(false)
	}
	if s.unusual() == 0 && s.takeFree() {
		s.state.SetOwner(goroutine.Unchecked())
		return true
	}
	return s.take(call, func() bool {
		if d <= 0 {
			return s.mutex().TryLock()
		}
		return s.wait(context.Background(), waitq.For(d)) == nil
	})
}

// LockContext waits for s until ctx is done. It returns nil if it took a level,
// and ctx.Err() if not. If ctx is already done it takes none, even for the holder.
func (s *Section) LockContext(ctx context.Context) error {
	if record.Checking && s.Depth() == 0 {
		defer s.noteFirstLevel(false)
	}
	err := ctx.Err()
	if err != nil {
		return err
	}
	if s.unusual() == 0 && s.takeFree() {
		s.state.SetOwner(goroutine.Unchecked())
		return nil
	}
	s.take("LockContext", func() bool {
		err = s.wait(ctx, waitq.Until(ctx))
		return err == nil
	})
	return err
}

// Unlock gives up one level of s. It panics if the caller does not hold s, and
// leaves s as it was.
//
//go:nosplit
func (s *Section) Unlock() {
	if s.unusual()|s.state.Extra() == 0 {
		if id := goroutine.Unchecked(); id == s.state.Owner() {
			s.state.SetOwner(0)
			s.mutex().Unlock()
			return
		}
	} else if s.unusual() == 0 {
		if id := goroutine.Unchecked(); id == s.state.Owner() {
			s.state.SetExtra(s.state.Extra() - 1)
			return
		}
	} else if s.byThread() {
		if holder := identity.KnownHolder(s.state.OwnerWord()); s.holdsOneGoLevel(holder) {
			s.state.SetOwner(0)
			s.forgetPin(holder)
			runtime.UnlockOSThread()
			identity.OrderWithC()
			s.mutex().Unlock()
		} else {
			s.unlockByThread()
		}
		return
	}
	s.mustHold("Unlock")
	s.drop(1)
}

// Do calls f while holding s. It unlocks even if f panics or calls [runtime.Goexit].
func (s *Section) Do(f func()) {
	s.Lock()
	defer s.Unlock()
	f()
}

// Depth returns how many levels of s the caller holds: 0 if it is not the holder.
func (s *Section) Depth() int {
	if s.byThread() {
		return s.depthByThread()
	}
	if s.state.Owner() != goroutine.ID() {
		return 0
	}
	return int(s.state.Extra()) + 1
}

// AssertHeld panics unless the caller holds s.
func (s *Section) AssertHeld() {
	if s.unusual() != 0 || goroutine.Unchecked() != s.state.Owner() {
		s.mustHold("AssertHeld")
	}
}

// Unlocked lets go of every level of s, calls f, and takes them all again, even
// if f panics or calls [runtime.Goexit]. It panics if the caller does not hold s.
func (s *Section) Unlocked(f func()) {
	if s.byThread() {
		s.unlockedByThread(f)
		return
	}
	depth := s.mustHold("Unlocked")
	s.drop(depth)
	defer func() {
		s.Lock()
		s.state.SetExtra(s.state.Extra() + uint32(depth-1))
	}()
	f()
}

func (s *Section) mutex() *threadcritical.Mutex {
	return (*threadcritical.Mutex)(unsafe.Pointer(&s.state.Lock))
}

// unusual is 0 if [goroutine.Unchecked] names the owners of s. As a number it costs one branch.
func (s *Section) unusual() uint32 {
	return s.state.Flags.Load()&lockstate.ByThread | goroutine.Doubt()
}

// takeFree is not TryLock, which would take a turn that is reserved for a starved waiter.
func (s *Section) takeFree() bool {
	return atomic.CompareAndSwapUint32(&s.state.Lock.Held, lockstate.Free, lockstate.Locked)
}

// take adds a level, calling acquire if the caller holds none.
func (s *Section) take(call string, acquire func() bool) bool {
	if s.byThread() {
		return s.takeByThread(call, acquire)
	}
	id := goroutine.ID()
	if s.state.Owner() == id {
		s.deepen(call)
		return true
	}
	if !acquire() {
		return false
	}
	s.state.SetOwner(id)
	return true
}

// wait takes the lock of s, and shows the diagnostics the wait if it comes to a sleep.
func (s *Section) wait(ctx context.Context, limit waitq.Limit) error {
	if s.takeFree() {
		return nil
	}
	w := &wait{Request: lockstate.Request{Context: ctx, Limit: limit}}
	w.Observer, w.recorder = &w.recorder, record.Observer{Lock: &s.state.Lock, Mode: record.Section}
	err := s.mutex().LockContext(&w.Request)
	w.recorder.End()
	return err
}

type wait struct {
	lockstate.Request
	recorder record.Observer
}

// noteFirstLevel records the caller as the holder, if it has become that. The release
// is recorded by the Mutex.
func (s *Section) noteFirstLevel(checked bool) {
	if s.Depth() != 0 {
		record.Take(&s.state.Lock, record.Section, checked)
	}
}

func (s *Section) deepen(call string) {
	extra := s.state.Extra()
	if extra >= lockstate.MaxDepth-1 {
		panic(tooDeep(call))
	}
	s.state.SetExtra(extra + 1)
}

// drop gives up levels that the caller is known to hold.
func (s *Section) drop(levels int) {
	left := int(s.state.Extra()) + 1 - levels
	if left > 0 {
		s.state.SetExtra(uint32(left - 1))
		return
	}
	s.state.SetExtra(0)
	s.state.SetOwner(0)
	s.mutex().Unlock()
}

// mustHold returns the caller's depth, or panics if that is 0.
func (s *Section) mustHold(call string) int {
	depth := s.Depth()
	if depth == 0 {
		panic(s.notHeld(call))
	}
	return depth
}
