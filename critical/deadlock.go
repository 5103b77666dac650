package critical

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

// A Deadlock is a cycle: each goroutine waits for a lock that the next one
// holds, and the last for one that the first holds.
type Deadlock []Link

// A Link is one goroutine in a [Deadlock].
type Link struct {
	Waiter
	// Section is the section that it waits for, or nil if that is another kind of lock.
	Section *Section
	// Lock names what it waits for, such as "Mutex 0xc000012345".
	Lock string
	// LockedAt is where the next goroutine took that lock; see [Status].
	LockedAt string

	behindWriter bool // It is a reader, and the next goroutine waits to write.
}

// Deadlocks returns the cycles of goroutines that wait for each other's sections, and
// with the lockcheck tag for each other's locks of every kind.
//
// Each one existed at some instant during the call, so a busy program gives no false
// report; but a limited wait in a cycle can still end it, as can a goroutine that unlocks
// another's Mutex. So one that waits for its own lock counts only after five seconds.
// If it finds any, it stops the world to collect stacks.
func Deadlocks() []Deadlock {
	// A goroutine that is in the same wait before and after the holders are read
	// neither took nor gave up a lock in between.
	before := waits()
	s := search{holders: map[*lockstate.Lock][]record.Holder{}, writers: map[*lockstate.Lock]Waiter{}, onPath: map[int64]int{}}
	for _, w := range before {
		if _, ok := s.holders[w.wait.Lock]; !ok {
			s.holders[w.wait.Lock] = holdersOf(w.wait)
		}
	}
	s.unvisited = waits()
	maps.DeleteFunc(s.unvisited, func(id int64, w Waiter) bool { return !w.wait.Same(before[id].wait) })
	for _, w := range s.unvisited {
		if w.wait.Mode == record.Writer && w.Waited > s.writers[w.wait.Lock].Waited {
			s.writers[w.wait.Lock] = w
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.unvisited)) {
		s.visit(id)
	}
	if len(s.found) > 0 {
		stacks := goroutine.Stacks()
		for _, cycle := range s.found {
			for i := range cycle {
				cycle[i].Stack = goroutine.FromUser(stacks[cycle[i].ID])
			}
		}
	}
	return s.found
}

// waits maps each waiting goroutine to its wait.
func waits() map[int64]Waiter {
	byID := map[int64]Waiter{}
	for _, waiters := range waiters() {
		for _, w := range waiters {
			byID[w.ID] = w
		}
	}
	return byID
}

// A search is depth first. It follows each waiter and each holder once, and puts no goroutine in two cycles.
type search struct {
	unvisited map[int64]Waiter
	holders   map[*lockstate.Lock][]record.Holder // Those not yet followed to the end.
	writers   map[*lockstate.Lock]Waiter          // The one that has waited longest.
	path      []step
	onPath    map[int64]int
	found     []Deadlock
}

// A step leads from a waiter to a holder or, if that is nil, to the writer that it stands behind.
type step struct {
	waiter Waiter
	holder *record.Holder
}

func (s *search) visit(id int64) {
	if start, ok := s.onPath[id]; ok {
		s.close(s.path[start:])
	}
	w, ok := s.unvisited[id]
	if !ok {
		return
	}
	delete(s.unvisited, id)
	lock := w.wait.Lock
	s.onPath[id] = len(s.path)
	defer delete(s.onPath, id)
	follow := func(holder *record.Holder, next int64) {
		s.path = append(s.path, step{w, holder})
		s.visit(next)
		s.path = s.path[:len(s.path)-1]
	}
	for len(s.holders[lock]) > 0 {
		holders := s.holders[lock]
		if w.wait.Mode == record.Reader && holders[0].Mode == record.Reader {
			if writer, ok := s.writers[lock]; ok {
				follow(nil, writer.ID)
			}
			return
		}
		if !holders[0].HandsOver {
			follow(&holders[0], holders[0].Goroutine)
		}
		if len(s.holders[lock]) == len(holders) {
			s.holders[lock] = holders[1:]
		}
	}
}

// A reader that has been woken gets in although a writer waits. This is ample time for it to do so.
const readerAdmittedWithin = 250 * time.Millisecond

// close reports steps as a deadlock, unless it is too soon to tell.
func (s *search) close(steps []step) {
	var settled time.Duration
	if len(steps) == 1 {
		if steps[0].waiter.wait.Mode == record.Section {
			return // It has just become the holder.
		}
		settled = record.StuckAfter
	} else if slices.ContainsFunc(steps, func(st step) bool { return st.holder == nil }) {
		settled = readerAdmittedWithin
	}
	if slices.ContainsFunc(steps, func(st step) bool { return st.waiter.Waited < settled }) {
		return
	}
	var cycle Deadlock
	for _, st := range steps {
		wait := st.waiter.wait
		link := Link{Waiter: st.waiter, Section: sectionOf(wait), Lock: wait.Name(), behindWriter: st.holder == nil}
		if st.holder != nil {
			link.LockedAt = st.holder.Site()
		}
		cycle = append(cycle, link)
	}
	s.found = append(s.found, cycle)
	clear(s.onPath)
}

// String describes the cycle, with each goroutine's stack.
func (d Deadlock) String() string {
	var text strings.Builder
	if len(d) == 1 {
		text.WriteString("deadlock of 1 goroutine\n")
	} else {
		fmt.Fprintf(&text, "deadlock of %d goroutines\n", len(d))
	}
	for i, link := range d {
		next, relation := d[(i+1)%len(d)].ID, "holds"
		if link.behindWriter {
			relation = "waits to write"
		}
		fmt.Fprintf(&text, "  goroutine %d has waited %v for %s, which goroutine %d %s:\n%s%s",
			link.ID, link.Waited.Round(time.Millisecond), link.Lock, next, relation, indent(link.Stack), tookItAt(next, link.LockedAt))
	}
	return text.String()
}
