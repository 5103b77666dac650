package critical

import (
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/goroutine"
	"github.com/threadcritical/threadcritical/internal/lockstate"
)

// With package cabi linked, the global section belongs to a thread. The outermost
// level entered from Go pins the goroutine to its thread, until Go leaves that level.
//
// The pin is noted in the thread's record and not in the section, because C may
// leave the level and cannot unpin. The next level entered from Go takes that pin over.

func (s *Section) byThread() bool { return s.state.Flags.Load()&lockstate.ByThread != 0 }

// pin locks the goroutine to its thread once more, and returns that thread.
func pin() *lockstate.Thread {
	runtime.LockOSThread()
	return lockstate.CurrentThread()
}

// keepPin gives the caller's latest pin to level, unless the thread has one already.
func keepPin(thread *lockstate.Thread, level uint32) {
	if thread.PinnedAt != 0 {
		runtime.UnlockOSThread()
		level = min(level, thread.PinnedAt)
	}
	thread.PinnedAt = level
	lockstate.GlobalSection().SetGoroutine(goroutine.ID())
}

// dropPin unpins the holder if its pin belongs to a level above depth.
func dropPin(thread *lockstate.Thread, depth uint32) {
	if thread.PinnedAt > depth {
		thread.PinnedAt = 0
		lockstate.GlobalSection().SetGoroutine(0)
		runtime.UnlockOSThread()
	}
}

// takeByThread adds a level, calling acquire if another thread holds s.
func (s *Section) takeByThread(call string, acquire func(*threadcritical.Mutex) bool) bool {
	if s.state.Owner() != 0 && s.depthByThread() > 0 {
		s.deepen(call)
		keepPin(pin(), s.state.Extra()+1)
		return true
	}
	// Not pinned while it waits, or each waiter would cost a thread.
	if !atomic.CompareAndSwapUint32(&s.state.Lock.Held, lockstate.Free, lockstate.Locked) && !acquire(s.mutex()) {
		return false
	}
	lockstate.OrderWithC()
	thread := pin()
	s.state.SetOwner(thread.Identity)
	keepPin(thread, 1)
	return true
}

func (s *Section) depthByThread() int {
	holds := pin().Identity == s.state.Owner()
	runtime.UnlockOSThread()
	if !holds {
		return 0
	}
	return int(s.state.Extra()) + 1
}

// holdingThread returns the caller's thread, or panics if that does not hold s.
func (s *Section) holdingThread(call string) *lockstate.Thread {
	thread := pin()
	holds := thread.Identity == s.state.Owner()
	// A holder stays on its thread: it is pinned, or was called from C.
	runtime.UnlockOSThread()
	if !holds {
		panic(s.notHeld(call))
	}
	return thread
}

func (s *Section) unlockByThread() {
	thread := s.holdingThread("Unlock")
	if extra := s.state.Extra(); extra != 0 {
		s.state.SetExtra(extra - 1)
		dropPin(thread, extra)
		return
	}
	s.releaseByThread(thread)
}

func (s *Section) releaseByThread(thread *lockstate.Thread) {
	s.state.SetOwner(0)
	// Before Unlock, which may yield: that costs a pinned goroutine two thread switches.
	dropPin(thread, 0)
	lockstate.OrderWithC()
	s.mutex().Unlock()
}

func (s *Section) unlockedByThread(f func()) {
	thread := s.holdingThread("Unlocked")
	extra, pinnedAt := s.state.Extra(), thread.PinnedAt
	s.state.SetExtra(0)
	s.releaseByThread(thread)
	defer func() {
		s.Lock()
		if s.state.Extra() == 0 { // Else f kept a level, which needs the pin.
			if thread = lockstate.CurrentThread(); pinnedAt == 0 {
				dropPin(thread, 0)
			} else {
				thread.PinnedAt = pinnedAt
			}
		}
		s.state.SetExtra(s.state.Extra() + extra)
	}()
	f()
}
