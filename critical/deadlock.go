package critical

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
)

// A Deadlock is a cycle: each goroutine waits for a section that the next one
// holds, and the last for one that the first holds.
type Deadlock []Link

// A Link is one goroutine in a [Deadlock].
type Link struct {
	Waiter
	// Section is the section that it waits for.
	Section *Section
}

// Deadlocks returns the cycles of goroutines that wait for each other's sections.
// Each one existed at some instant during the call, so a busy program gives no
// false report; but a timed or cancellable wait in a cycle can still end it.
// If it finds any, it stops the world to collect stacks.
func Deadlocks() []Deadlock {
	// A goroutine that is in the same wait before and after the holders are read
	// neither took nor gave up a section in between.
	before := waits()
	holders := map[*Section]int64{}
	for _, link := range before {
		if _, ok := holders[link.Section]; !ok {
			holders[link.Section], _ = link.Section.holder()
		}
	}
	after := waits()
	maps.DeleteFunc(after, func(id int64, link Link) bool { return link.wait != before[id].wait })

	found := cycles(after, holders)
	if len(found) > 0 {
		stacks := goroutine.Stacks()
		for _, cycle := range found {
			for i := range cycle {
				cycle[i].Stack = stacks[cycle[i].ID]
			}
		}
	}
	return found
}

// waits maps each waiting goroutine to its wait.
func waits() map[int64]Link {
	links := map[int64]Link{}
	for s, waiters := range waiters() {
		for _, w := range waiters {
			links[w.ID] = Link{w, s}
		}
	}
	return links
}

// cycles visits each goroutine once, since each waits for one section at most.
// It empties links.
func cycles(links map[int64]Link, holders map[*Section]int64) []Deadlock {
	var found []Deadlock
	for _, id := range slices.Sorted(maps.Keys(links)) {
		var path Deadlock
		for link, ok := links[id]; ok; link, ok = links[id] {
			delete(links, id)
			path = append(path, link)
			id = holders[link.Section]
		}
		// A cycle of one is a waiter that has just become the holder.
		if start := slices.IndexFunc(path, func(l Link) bool { return l.ID == id }); start >= 0 && len(path)-start > 1 {
			found = append(found, path[start:])
		}
	}
	return found
}

// String describes the cycle, with each goroutine's stack.
func (d Deadlock) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "deadlock of %d goroutines\n", len(d))
	for i, link := range d {
		fmt.Fprintf(&text, "  goroutine %d has waited %v for %s, which goroutine %d holds:\n%s",
			link.ID, link.Waited.Round(time.Millisecond), link.Section.name(), d[(i+1)%len(d)].ID, indent(link.Stack))
	}
	return text.String()
}

// Dump writes every deadlock to w, and then the status of each other section that
// a goroutine waits for. It takes no section, so it works while they hang.
func Dump(w io.Writer) error {
	var text strings.Builder
	reported := map[*Section]bool{}
	for _, cycle := range Deadlocks() {
		text.WriteString(cycle.String())
		for _, link := range cycle {
			reported[link.Section] = true
		}
	}
	var others []Status
	for s, waiters := range waiters() {
		// A deadlocked section has more to say if others wait for it too.
		if status := s.statusWith(waiters); len(status.Waiters) > 1 || len(status.Waiters) == 1 && !reported[s] {
			others = append(others, status)
		}
	}
	slices.SortFunc(others, func(a, b Status) int { return cmp.Compare(b.Waiters[0].Waited, a.Waiters[0].Waited) })
	stacks := goroutine.Stacks()
	for _, status := range others {
		text.WriteString(status.withStacks(stacks).String())
	}
	if text.Len() == 0 {
		text.WriteString("no goroutine is waiting for a section\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
