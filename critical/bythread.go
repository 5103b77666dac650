package critical

import (
	"runtime"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/goroutine"
	"github.com/threadcritical/threadcritical/internal/lockstate"
)

// With package cabi linked, the global section belongs to a thread. Each level
// entered from Go locks the goroutine to its thread until that level is left.

func (s *Section) byThread() bool { return s.state.Flags.Load()&lockstate.ByThread != 0 }

// pin locks the goroutine to its thread, and returns the identity of that thread.
func pin() int64 {
	runtime.LockOSThread()
	return lockstate.ThreadIdentity()
}

func unpin() { runtime.UnlockOSThread() }

func (s *Section) takeByThread(call string, acquire func(*threadcritical.Mutex) bool) bool {
	global := lockstate.GlobalSection()
	if s.Depth() > 0 {
		s.deepen(call)
		pin()
	} else {
		// Not pinned meanwhile, or each waiter would cost a thread.
		if !acquire(s.mutex()) {
			return false
		}
		s.state.SetOwner(pin())
		global.Goroutine.Store(goroutine.ID())
	}
	global.Pins++
	return true
}

// leaveThread accounts for the caller going down to depth left. It returns what
// must follow the release.
func leaveThread(left int) func() {
	global := lockstate.GlobalSection()
	pins := global.Pins
	if left > 0 {
		pins = min(pins, 1)
	} else {
		global.Goroutine.Store(0)
	}
	global.Pins -= pins
	return func() {
		for range pins {
			unpin()
		}
	}
}

// keepPins returns a function that, once the section has been retaken, puts the
// number of pins back to what it is now.
func (s *Section) keepPins() func() {
	global := lockstate.GlobalSection()
	pins := global.Pins
	return func() {
		for range pins {
			pin()
		}
		unpin()
		global.Pins += pins - 1
	}
}
