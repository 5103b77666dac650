package critical

import (
	"runtime"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// With package cabi linked, the global section belongs to a thread. The outermost
// level entered from Go pins the goroutine to its thread, until Go leaves that level.
//
// The pin is noted in the thread's record and not in the section, because C may
// leave the level and cannot unpin. The next level entered from Go takes that pin over.

func (s *Section) byThread() bool { return s.state.Flags.Load()&lockstate.ByThread != 0 }

// global returns the state that s, which belongs to a thread, is the first field of.
func (s *Section) global() *lockstate.Global { return (*lockstate.Global)(unsafe.Pointer(s)) }

// pin locks the goroutine to its thread once more, and returns that thread.
func pin() *identity.Thread {
	runtime.LockOSThread()
	if thread := identity.KnownThread(); thread != nil {
		return thread
	}
	return identity.CurrentThread()
}

// pinLevel makes sure that the holder is pinned until it leaves level, and returns its thread.
func (s *Section) pinLevel(level uint32) *identity.Thread {
	thread := pin()
	if thread.PinnedAt != 0 {
		runtime.UnlockOSThread()
		level = min(level, thread.PinnedAt)
	}
	thread.PinnedAt = level
	s.global().SetGoroutine(goroutine.ID())
	return thread
}

// unpinAbove unpins the holder if its pin belongs to a level above depth.
func (s *Section) unpinAbove(thread *identity.Thread, depth uint32) {
	if thread.PinnedAt > depth {
		s.forgetPin(thread)
		runtime.UnlockOSThread()
	}
}

// Lock and Unlock handle the usual case themselves, with the next three helpers, which
// inline. A call more in each would add a quarter to their cost.

// ownQuickly makes thread the owner of s, and gives the caller's latest pin to the first
// level. It reports false, having done nothing, unless this is the usual case.
func (s *Section) ownQuickly(thread *identity.Thread, id int64) bool {
	if thread == nil || thread.PinnedAt != 0 || !goroutine.Trusted() {
		return false
	}
	thread.PinnedAt = 1
	s.state.SetOwner(thread.Identity)
	s.global().SetGoroutine(id)
	return true
}

// holdsOneGoLevel reports whether holder, which may be nil, has one level, entered from Go.
func (s *Section) holdsOneGoLevel(holder *identity.Thread) bool {
	return holder != nil && holder.PinnedAt != 0 && s.state.Extra() == 0
}

// forgetPin must be followed by runtime.UnlockOSThread.
func (s *Section) forgetPin(holder *identity.Thread) {
	holder.PinnedAt = 0
	s.global().SetGoroutine(0)
}

// own makes the caller's thread the owner of s, whose lock it has just taken.
func (s *Section) own() { s.state.SetOwner(s.pinLevel(1).Identity) }

// takeByThread adds a level, calling acquire if the caller's thread holds none.
func (s *Section) takeByThread(call string, acquire func() bool) bool {
	if s.holdingThread() != nil {
		s.deepen(call)
		s.pinLevel(s.state.Extra() + 1)
		return true
	}
	// Not pinned while it waits, or each waiter would cost a thread.
	if !acquire() {
		return false
	}
	identity.OrderWithC()
	s.own()
	return true
}

// holdingThread returns the caller's thread if that holds s, and otherwise nil.
// A holder stays on its thread: it is pinned, or was called from C.
func (s *Section) holdingThread() *identity.Thread {
	if thread := identity.KnownHolder(s.state.OwnerWord()); thread != nil || s.state.Owner() == 0 {
		return thread
	}
	thread := pin()
	if thread.Identity != s.state.Owner() {
		thread = nil
	}
	runtime.UnlockOSThread()
	return thread
}

func (s *Section) mustHoldByThread(call string) *identity.Thread {
	thread := s.holdingThread()
	if thread == nil {
		panic(s.notHeld(call))
	}
	return thread
}

func (s *Section) depthByThread() int {
	if s.holdingThread() == nil {
		return 0
	}
	return int(s.state.Extra()) + 1
}

func (s *Section) unlockByThread() {
	thread, extra := s.mustHoldByThread("Unlock"), s.state.Extra()
	if extra != 0 {
		s.state.SetExtra(extra - 1)
		s.unpinAbove(thread, extra)
		return
	}
	s.state.SetOwner(0)
	// Before Unlock, which may yield: that costs a pinned goroutine two thread switches.
	s.unpinAbove(thread, 0)
	identity.OrderWithC()
	s.mutex().Unlock()
}

func (s *Section) unlockedByThread(f func()) {
	pinnedAt, extra := s.mustHoldByThread("Unlocked").PinnedAt, s.state.Extra()
	s.state.SetExtra(0)
	s.unlockByThread()
	defer func() {
		s.Lock()
		if s.state.Extra() == 0 { // Else f kept a level, which needs the pin.
			if thread := s.holdingThread(); pinnedAt == 0 {
				s.unpinAbove(thread, 0)
			} else {
				thread.PinnedAt = pinnedAt
			}
		}
		s.state.SetExtra(s.state.Extra() + extra)
	}()
	f()
}
