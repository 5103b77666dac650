//go:build lockcheck

package record

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"weak"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
)

// Once a lock has been taken, what refers to dead locks is swept after each collection.
// A cleanup for each lock could fall behind for good; a sweep holds up those who add edges.
var sweeping atomic.Bool

// A look at a history keeps it alive through a collection that is under way, even if its
// lock is freed. This says which histories that may have happened to. Guarded by order.mu.
var lastSweep struct {
	collections uint64 // Completed before it began.
	lastID      uint32
}

func collections() uint64 { return metric("/gc/cycles/total:gc-cycles") }

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func dead(lock weak.Pointer[history]) bool { return lock.Value() == nil }

func startSweeping() {
	race.Disable()
	first := !sweeping.Load() && !sweeping.Swap(true)
	race.Enable()
	if first {
		sweepAfterCollection()
	}
}

func sweepAfterCollection() {
	runtime.AddCleanup(new(*byte), sweep, struct{}{}) // A tiny object with no pointer might never be freed.
}

func sweep(struct{}) {
	order.mu.Lock()
	defer order.mu.Unlock()
	lastSweep.collections = collections()
	removed := order.graph.Prune(dead)
	for i := range shards {
		removed += shards[i].sweep()
	}
	// The collector took all that for live, and set its next goal by it. With a high GOGC,
	// each cycle would then leave more behind than the one before.
	const bytesEach, negligible = 200, 8 << 20
	if freed := uint64(removed) * bytesEach; freed > negligible && 2*freed > metric("/gc/heap/live:bytes") {
		runtime.GC()
	}
	lastSweep.lastID = lastID.Load()
	// Arranged only now, so that a whole collection passes without a look.
	sweepAfterCollection()
}

// sweep drops the holds on locks that died locked, and returns how many.
//
//go:norace
func (s *shard) sweep() (removed int) {
	lockUnseen(&s.mu)
	for o := s.owners; o != nil; {
		k := o.newest
		for o = o.next; k != nil; {
			older := k.older
			if dead(k.lock) {
				s.remove(k)
				removed++
			}
			k = older
		}
	}
	unlockUnseen(&s.mu)
	return removed
}
