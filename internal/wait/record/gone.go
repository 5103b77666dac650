//go:build lockcheck

package record

import (
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// markGone marks the edges of cycle whose lock has been reset or collected since the last
// sweep, and reports whether there were any.
//
// Preconditions: the caller holds order.mu, and is using the lock of wanted.
func markGone(cycle []*edge, wanted *history) (found bool) {
	var sure []*history // Those that no sweep can have kept alive.
	for _, e := range cycle {
		h := e.from.Value()
		if e.gone = h == nil || !h.current(); e.gone {
			found = true
		} else if h == wanted || h.id > lastSweep.lastID {
			sure = append(sure, h)
		}
	}
	if found || len(sure) == len(cycle) || collections() == lastSweep.collections {
		return found
	}
	runtime.GC() // No sweep can look meanwhile.
	runtime.KeepAlive(sure)
	for _, e := range cycle {
		e.gone = dead(e.from)
		found = found || e.gone
	}
	return found
}

// current reports whether the lock still points to h.
//
// It has to go by address. A pointer would keep finalizers from running, and the runtime
// takes time in proportion to n to make the nth weak pointer into one slice of locks. If the
// lock has been freed, its memory is still the heap's, though Windows may have decommitted it.
func (h *history) current() (current bool) {
	race.Acquire(h)
	if h.address == uintptr(unsafe.Pointer(lockstate.GlobalSection())) {
		return true
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	return peek(h.address+slotOffset) == uintptr(unsafe.Pointer(h))
}

// peek makes no call, so the collector never takes address for a pointer.
//
//go:norace
//go:nocheckptr
//go:nosplit
//go:noinline
func peek(address uintptr) uintptr { return **(**uintptr)(unsafe.Pointer(&address)) }
