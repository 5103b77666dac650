//go:build !race

package threadcritical

import "github.com/threadcritical/threadcritical/internal/wait/lockstate"

// Unlock releases m. Any goroutine may call it, and it never waits for a waiter.
// It panics if m is not locked, and leaves m as it was.
func (m *Mutex) Unlock() {
	if m.state.Held != lockstate.Locked {
		panic(unlockOfUnlocked)
	}
	// A plain store is a release store on amd64, and saves the XCHG of an atomic
	// one. The load below can pass it and miss a request, which is why every sleep
	// is bounded or watched. A test pins the instructions and their order.
	m.state.Held = lockstate.Free
	if m.state.Wanted != 0 {
		m.unlockSlow()
	}
}
