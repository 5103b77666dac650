//go:build lockcheck

package record

import (
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/goruntime/callsite"
	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// globalTaker is the only goroutine that may be on record as the holder of the
// global section, if C shares that. It spares the others a look at the record.
var globalTaker atomic.Int64

func noteGlobalTaker(id int64) {
	race.Disable()
	globalTaker.Store(id)
	race.Enable()
}

// followC brings the caller's hold on the global section up to date, since C takes
// and leaves that without telling.
//
//go:norace
func followC(id int64) {
	global := &lockstate.GlobalSection().Section
	if !global.Lock.SharedWithC() {
		return
	}
	held := threadHolds(global)
	race.Disable()
	mayBeStale := globalTaker.Load() == id && !held && globalTaker.CompareAndSwap(id, 0)
	race.Enable()
	if !held && !mayBeStale {
		return
	}
	h := historyOf(&global.Lock)
	lockUnseen(&h.mu)
	k := h.holdOf(id)
	if k != nil && !held {
		h.end(k, unlockedByHolder)
	}
	unlockUnseen(&h.mu)
	if k == nil && held {
		h.take(id, Section, false, new(callsite.Site))
		noteGlobalTaker(id)
	}
}

func threadHolds(global *lockstate.Section) bool {
	if global.Owner() == 0 {
		return false
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := identity.KnownThread()
	if thread == nil {
		thread = identity.CurrentThread()
	}
	return thread.Identity == global.Owner()
}
