package critical

import (
	"iter"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/critical/internal/weakref"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// registry lists the sections that have ever been contended, for the diagnostics.
// Waiters add to it, so it has no lock; and it keeps no section alive.
var registry struct {
	first   atomic.Pointer[listing]
	pruneIn atomic.Int64 // Additions that may pass before the next pruning.
	pruning atomic.Bool  // Nobody waits for it, so a frozen pruner only lets the list grow.
}

type listing struct {
	section weakref.Pointer[Section]
	next    atomic.Pointer[listing]
}

// list makes s known to the diagnostics.
func (s *Section) list() {
	if s.state.Flags.Load()&lockstate.Listed != 0 || s == Global() {
		return
	}
	entry := &listing{section: weakref.Make(s)}
	for {
		first := registry.first.Load()
		entry.next.Store(first)
		if registry.first.CompareAndSwap(first, entry) {
			break
		}
	}
	// Marked last, in case the caller is frozen on the way. Racers may list it twice.
	s.state.Flags.Or(lockstate.Listed)
	if registry.pruneIn.Add(-1) < 0 && registry.pruning.CompareAndSwap(false, true) {
		prune(registry.first.Load())
		registry.pruning.Store(false)
	}
}

// prune unlinks, after kept, the collected sections and the repeats: a section that is
// zeroed for reuse is listed again.
//
// Preconditions: the caller has set registry.pruning.
func prune(kept *listing) {
	const slack = 64
	live := map[weakref.Pointer[Section]]bool{kept.section: true}
	for entry := kept.next.Load(); entry != nil; entry = kept.next.Load() {
		if entry.section.Value() == nil || live[entry.section] {
			kept.next.Store(entry.next.Load())
		} else {
			kept = entry
			live[entry.section] = true
		}
	}
	registry.pruneIn.Store(slack + int64(len(live)))
}

// listed yields the global section, and once each the others that have been contended.
func listed() iter.Seq[*Section] {
	return func(yield func(*Section) bool) {
		if !yield(Global()) {
			return
		}
		seen := map[*Section]bool{nil: true}
		for entry := registry.first.Load(); entry != nil; entry = entry.next.Load() {
			if s := entry.section.Value(); !seen[s] {
				seen[s] = true
				if !yield(s) {
					return
				}
			}
		}
	}
}
