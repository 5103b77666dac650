//go:build !amd64 || race

package threadcritical

import (
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The release is fenced here, so it cannot miss a request.
const plainRelease = false

// Unlock releases m. Any goroutine may call it, and it never waits for a waiter.
// It panics if m is not locked, and leaves m as it was.
func (m *Mutex) Unlock() { m.unlock(unlockOfUnlocked) }

// Unlock releases rw from writing. Any goroutine may call it, and it never waits for a
// waiter. It panics if rw is not locked for writing, and leaves rw as it was.
func (rw *RWMutex) Unlock() { rw.m.unlock(unlockOfUnwritten) }

func (m *Mutex) unlock(misuse string) {
	if checking {
		m.noteUnlock()
	}
	if m.held() != lockstate.Locked {
		panic(misuse)
	}
	atomic.StoreUint32(&m.state.Held, lockstate.Free)
	if race.Enabled || m.wanted() != 0 {
		m.unlockSlow()
	}
}
