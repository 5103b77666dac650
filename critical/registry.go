package critical

import (
	"iter"
	"sync/atomic"
	"weak"

	"github.com/threadcritical/threadcritical/internal/lockstate"
)

// registry lists the sections that have ever been contended, for the diagnostics.
// Waiters add to it, so it has no lock; and it keeps no section alive.
var registry struct {
	first   atomic.Pointer[listing]
	pruneIn atomic.Int64 // Additions that may pass before the next pruning.
}

type listing struct {
	section weak.Pointer[Section]
	next    atomic.Pointer[listing]
}

// list makes s known to the diagnostics.
func (s *Section) list() {
	if s.state.Flags.Load()&lockstate.Listed != 0 || s == Global() {
		return
	}
	entry := &listing{section: weak.Make(s)}
	for {
		first := registry.first.Load()
		entry.next.Store(first)
		if registry.first.CompareAndSwap(first, entry) {
			break
		}
	}
	// Marked last, in case the caller is frozen on the way. Racers may list it twice.
	s.state.Flags.Or(lockstate.Listed)
	if registry.pruneIn.Add(-1) < 0 {
		prune(entry)
	}
}

// prune unlinks, after kept, the collected sections and the repeats: a section that is
// zeroed for reuse is listed again. Concurrent calls can put a dead entry back, but
// never drop the foremost entry of a live section.
func prune(kept *listing) {
	const slack = 64
	registry.pruneIn.Store(slack)
	live := map[weak.Pointer[Section]]bool{kept.section: true}
	for entry := kept.next.Load(); entry != nil; entry = kept.next.Load() {
		if entry.section.Value() == nil || live[entry.section] {
			kept.next.CompareAndSwap(entry, entry.next.Load())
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
