//go:build lockcheck

package record

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/callsite"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

const (
	// A goroutine may have left it to another to unlock what it seems to hold. That shows
	// only when the other does, so a panic that depends on such a hold waits this long.
	handOverGrace = 250 * time.Millisecond

	// Edges lead to a lock from this many of the latest checked holds, and from any tries
	// among them. Older holds lead to it through those, so holding n locks costs O(n) edges.
	// One would do, but for locks that die and take their edges with them.
	lookBack = 4
)

// Check is called before a wait for l that has no limit. It panics if that closes a
// cycle in the lock order, or takes a read lock twice. It reports whether the caller
// holds l already, in which case the wait adds nothing to the order.
//
//go:noinline
func Check(l *lockstate.Lock, mode Mode) (own bool) {
	id := goroutine.ID()
	followC(id)
	h := historyOf(l)
	edges, holding := h.unknownEdges(id)
	if !holding {
		return false
	}
	own = h.heldBy(id)
	if own && mode != Reader || !own && len(edges) == 0 {
		return own
	}
	next := step{lock: h.self, address: h.address, goroutine: id, mode: mode}
	callsite.Capture(&next.site)
	if own {
		h.checkSecondRead(&next)
	} else if report := h.addEdges(edges, next); report != "" {
		panicWith(report)
	}
	return own
}

//go:norace
func (h *history) heldBy(id int64) bool {
	lockUnseen(&h.mu)
	k := h.holdOf(id)
	unlockUnseen(&h.mu)
	return k != nil
}

// unknownEdges returns the holds of goroutine id that are not known to come before the lock,
// and reports whether it holds anything.
//
//go:norace
func (h *history) unknownEdges(id int64) (from []origin, holding bool) {
	s := shardOf(id)
	lockUnseen(&s.mu)
	o := s.find(id)
	if o != nil {
		for k, left := o.newest, lookBack; k != nil && left > 0; k = k.older {
			if k.checked {
				left--
			}
			if k.lock == h.self || edgeKey(k.orderID, h.id).known() {
				continue
			}
			if k.outcome == nil && k.mode != Section {
				k.outcome = newOutcome()
			}
			from = append(from, origin{k.step, k.orderID, k.outcome})
		}
	}
	unlockUnseen(&s.mu)
	return from, o != nil
}

func (h *history) checkSecondRead(next *step) {
	for wait := startGrace(); ; wait.pause() {
		first, held := h.stepOf(next.goroutine)
		if !held || first.mode != Reader || first.handsOver {
			return
		}
		if wait.past(handOverGrace) {
			panicWith(fmt.Sprintf("threadcritical: read lock taken twice, which deadlocks if a writer comes in between\n"+
				"  goroutine %d holds %s\n    and wants %s", next.goroutine, &first, next.String()))
		}
	}
}

// panicWith also prints the report if the panic is still under way after [StuckAfter]. Go prints
// nothing until the deferred calls have run, and one may wait for a lock that the panic left held.
//
//go:noinline
func panicWith(report string) {
	id := goroutine.ID()
	time.AfterFunc(StuckAfter, func() {
		if strings.Contains(goroutine.Stacks()[id], "record.panicWith(") {
			fmt.Fprintf(os.Stderr, "%s\n  a deferred call has held up this panic for %v\n", report, StuckAfter)
		}
	})
	panic(report)
}

// ReportIfStuck prints a report unless stop is called within [StuckAfter]. The caller is about to wait
// for l, which it holds. That is no cause to panic: another goroutine may unlock l at any time.
//
//go:noinline
func ReportIfStuck(l *lockstate.Lock, mode Mode) (stop func()) {
	h := historyOf(l)
	next := step{address: h.address, goroutine: goroutine.ID(), mode: mode}
	callsite.Capture(&next.site)
	report := func() {
		if first, held := h.stepOf(next.goroutine); held && !first.handsOver {
			fmt.Fprintf(os.Stderr, "threadcritical: stuck for %v on a lock that the goroutine itself holds\n"+
				"  goroutine %d holds %s\n    and wants %s\n", StuckAfter, next.goroutine, &first, &next)
		}
	}
	if !sched.InBubble() {
		timer := time.AfterFunc(StuckAfter, report)
		return func() { timer.Stop() }
	}
	// The wait stops the bubble's clock, and with it every timer that can be started from here.
	var stopped atomic.Bool
	go func() {
		for wait := startGrace(); !stopped.Load(); wait.pause() {
			if wait.past(StuckAfter) {
				report()
				return
			}
		}
	}()
	return func() { stopped.Store(true) }
}

// A grace is a wait in real time, even inside a synctest bubble.
type grace time.Duration

func startGrace() grace { return grace(sched.Now()) }

func (g grace) past(d time.Duration) bool { return sched.Now()-time.Duration(g) >= d }

func (g grace) pause() {
	const yieldFor = 100 * time.Microsecond // Most hand-overs end as soon as the other goroutine runs.
	switch {
	case !g.past(yieldFor) && !sched.FakeTime:
		runtime.Gosched()
	case sched.InBubble():
		sched.Nap()
		runtime.Gosched()
	default:
		time.Sleep(time.Millisecond)
	}
}
