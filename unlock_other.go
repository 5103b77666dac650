//go:build !amd64 || race

package threadcritical

import (
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Unlock releases m. Any goroutine may call it, and it never waits for a waiter.
// It panics if m is not locked, and leaves m as it was.
func (m *Mutex) Unlock() {
	if atomic.LoadUint32(&m.state.Held) != lockstate.Locked {
		panic(unlockOfUnlocked)
	}
	atomic.StoreUint32(&m.state.Held, lockstate.Free)
	if atomic.LoadUint32(&m.state.Wanted) != 0 {
		m.unlockSlow()
	}
}
