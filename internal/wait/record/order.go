//go:build lockcheck

package record

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	from         weak.Pointer[history]
	held, wanted end
	goroutine    int64
	outcome      *outcome
	gone         bool // The lock that was held is. Guarded by order.mu.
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
func (e *edge) Void() bool { return e.gone || e.handedOver() }

func (e *edge) handedOver() bool { return e.outcome != nil && e.outcome.how.Load() == handedOver }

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
		e := &edge{from: from.lock, held: from.end(), wanted: wanted, goroutine: from.goroutine, outcome: from.outcome}
		if cycle := h.addEdge(e, edgeKey(from.orderID, h.id)); cycle != nil {
			return describeCycle(cycle)
		}
	}
	return ""
}

// addEdge returns the cycle that e closes, once nothing is left that could excuse it.
func (h *history) addEdge(e *edge, key pair) []*edge {
	for {
		cycle := h.tryEdge(e, key)
		if cycle == nil || slices.ContainsFunc(cycle, (*edge).likelyHandedOver) {
			return nil
		}
		for wait := startGrace(); ; wait.pause() {
			settled := wait.past(handOverGrace) || !slices.ContainsFunc(cycle, (*edge).mayBeHandedOver)
			if slices.ContainsFunc(cycle, (*edge).handedOver) {
				break
			}
			if settled {
				return cycle
			}
		}
	}
}

// tryEdge adds e, unless it is void, or returns the cycle of existing locks that it closes.
func (h *history) tryEdge(e *edge, key pair) []*edge {
	order.mu.Lock()
	defer order.mu.Unlock()
	for !e.Void() {
		path := order.graph.Add(e.from, h.self, e)
		if path == nil {
			key.slot().Store(uint64(key))
			break
		}
		if cycle := append([]*edge{e}, path...); !markGone(cycle, h) {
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
