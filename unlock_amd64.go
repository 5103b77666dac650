//go:build !race

package threadcritical

import (
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// A plain store is a release store on amd64, and saves the XCHG of an atomic one, which is
// half the cost of a lock. The load after it can pass it and miss a request, so the waiter
// that made one looks out for that ([contender.outwaitRelease]). A test pins the instructions.
const plainRelease = true

// Unlock releases m. Any goroutine may call it, and it never waits for a waiter.
// It panics if m is not locked, and leaves m as it was.
func (m *Mutex) Unlock() {
	if checking {
		m.noteUnlock()
	}
	if m.state.Held != lockstate.Locked {
		panic(unlockOfUnlocked)
	}
	m.state.Held = lockstate.Free
	if m.state.Wanted != 0 {
		m.unlockSlow()
	}
}

// Unlock releases rw from writing. Any goroutine may call it, and it never waits for a
// waiter. It panics if rw is not locked for writing, and leaves rw as it was.
func (rw *RWMutex) Unlock() {
	if checking {
		rw.m.noteUnlock()
	}
	// The conversions stand for rw.m.state, which would put this over the inlining budget.
	if (*lockstate.Lock)(unsafe.Pointer(rw)).Held != lockstate.Locked {
		panic(unlockOfUnwritten)
	}
	(*lockstate.Lock)(unsafe.Pointer(rw)).Held = lockstate.Free
	if (*lockstate.Lock)(unsafe.Pointer(rw)).Wanted != 0 {
		rw.m.unlockSlow()
	}
}
