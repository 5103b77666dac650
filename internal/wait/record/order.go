//go:build lockcheck

package record

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unique"
	"weak"

	"github.com/threadcritical/threadcritical/internal/goruntime/callsite"
	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockorder"
)

// order has an edge from one lock to another once a holder of the first has waited for the second.
var order struct {
	mu    sync.Mutex
	graph lockorder.Graph[weak.Pointer[history], *edge]
}

// knownEdges is a cache of order, so that only a new pair of locks takes order.mu.
var knownEdges [1 << 16]atomic.Uint64

type pair uint64

func edgeKey(from, to uint32) pair { return pair(from)<<32 | pair(to) }

func (p pair) slot() *atomic.Uint64 { return &knownEdges[p*0x9e3779b97f4a7c15>>48] }

func (p pair) known() bool {
	race.Disable()
	cached := p.slot().Load()
	race.Enable()
	return cached == uint64(p)
}

// An outcome says how a hold has ended. Edges from one that was handed over are void,
// since its release never depended on the goroutine that took it.
type outcome struct{ how atomic.Uint32 }

const (
	stillHeld uint32 = iota
	unlockedByHolder
	handedOver
)

func newOutcome() *outcome {
	o := new(outcome)
	race.Release(o)
	return o
}

func (o *outcome) set(how uint32) {
	race.Acquire(o)
	race.Disable()
	o.how.Store(how)
	race.Enable()
}

// An origin is a copy of the hold from which an edge is to start.
type origin struct {
	step
	orderID uint32
	outcome *outcome // Nil for a Section, which cannot be handed over.
}

type edge struct {
	held, wanted end
	goroutine    int64
	outcome      *outcome
}

// An end is a step, without what the edge has already, and sharing its site with other edges.
type end struct {
	address   uintptr
	site      unique.Handle[callsite.Site]
	mode      Mode
	handsOver bool
}

func (s *step) end() end { return end{s.address, unique.Make(s.site), s.mode, s.handsOver} }

func (e end) String() string {
	return (&step{address: e.address, mode: e.mode, site: e.site.Value()}).String()
}

// Void implements [lockorder.Label].
func (e *edge) Void() bool { return e.outcome != nil && e.outcome.how.Load() == handedOver }

func (e *edge) mayBeHandedOver() bool {
	return e.outcome != nil && e.outcome.how.Load() != unlockedByHolder
}

func (e *edge) likelyHandedOver() bool { return e.held.handsOver && e.mayBeHandedOver() }

// addEdges adds an edge from each origin to the lock, or returns the report of a cycle.
func (h *history) addEdges(origins []origin, next step) string {
	if !race.Enabled {
		return h.addEdgesHere(origins, &next)
	}
	// Taking order.mu would order the caller after every other user of it, and hide their
	// races. So another goroutine does, whose end the detector does not see.
	var report atomic.Pointer[string]
	var done sync.Mutex
	done.Lock()
	go func(next step) {
		if text := h.addEdgesHere(origins, &next); text != "" {
			report.Store(&text)
		}
		unlockUnseen(&done)
	}(next)
	lockUnseen(&done)
	if text := report.Load(); text != nil {
		return *text
	}
	return ""
}

func (h *history) addEdgesHere(origins []origin, next *step) string {
	wanted := next.end()
	for i := range origins {
		from := &origins[i]
		if cycle := h.addEdge(from, &edge{from.end(), wanted, from.goroutine, from.outcome}); cycle != nil {
			return describeCycle(cycle)
		}
	}
	return ""
}

// addEdge returns the cycle that e closes, once nothing is left that could excuse it.
func (h *history) addEdge(from *origin, e *edge) []*edge {
	const collectAfter = time.Millisecond
	collected := false
	for wait := startGrace(); !e.Void(); wait.pause() {
		order.mu.Lock()
		path := order.graph.Add(from.lock, h.self, e)
		if path != nil && !collected && wait.past(collectAfter) {
			// Only a collection shows that a lock on the path has been reset or dropped. With
			// order.mu held no sweep looks at its history meanwhile, which would keep that alive.
			runtime.GC()
			order.graph.Prune(dead)
			if collected = true; dead(from.lock) {
				order.mu.Unlock()
				break
			}
			path = order.graph.Add(from.lock, h.self, e)
		}
		order.mu.Unlock()
		if path == nil {
			key := edgeKey(from.orderID, h.id)
			key.slot().Store(uint64(key))
			break
		}
		cycle := append([]*edge{e}, path...)
		if slices.ContainsFunc(cycle, (*edge).likelyHandedOver) {
			break
		}
		settled := wait.past(handOverGrace) || !slices.ContainsFunc(cycle, (*edge).mayBeHandedOver)
		if collected && settled && !slices.ContainsFunc(cycle, (*edge).Void) {
			return cycle
		}
	}
	return nil
}

func describeCycle(cycle []*edge) string {
	var text strings.Builder
	fmt.Fprintf(&text, "threadcritical: lock order cycle of %d locks, which can deadlock", len(cycle))
	for i, e := range cycle {
		format := "\n  earlier, goroutine %d held %s\n    and wanted %s"
		if i == 0 {
			format = "\n  goroutine %d holds %s\n    and wants %s"
		}
		fmt.Fprintf(&text, format, e.goroutine, e.held, e.wanted)
	}
	return text.String()
}
