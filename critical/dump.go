package critical

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

const blindSpots = "Mutex and RWMutex are not shown, nor where a holder took its lock: build with -tags lockcheck to see them\n"

// Dump writes every deadlock to w, and then the status of each other section that a
// goroutine waits for. With the lockcheck tag it does so for every kind of lock, says
// where each was taken, and lists the locks that are held with nobody waiting.
// It takes none of them, so it works while they hang.
func Dump(w io.Writer) error {
	var text strings.Builder
	inCycles := map[*lockstate.Lock]int{}
	for _, cycle := range Deadlocks() {
		text.WriteString(cycle.String())
		for _, link := range cycle {
			inCycles[link.wait.Lock]++
		}
	}
	queues := slices.SortedFunc(maps.Values(waiters()), func(a, b []Waiter) int { return cmp.Compare(b[0].Waited, a[0].Waited) })
	holders, stacks := holdersAndStacks()
	for _, queue := range queues {
		wait := queue[0].wait
		held := holders[wait.Address()]
		delete(holders, wait.Address())
		switch s := sectionOf(wait); {
		case len(queue) <= inCycles[wait.Lock] && len(held) <= 1: // Its deadlock has said it all.
		case s != nil:
			if status := s.statusWith(queue); len(status.Waiters) > 0 {
				text.WriteString(status.withStacks(stacks).String())
			}
		default:
			describeLock(&text, held, queue, stacks)
		}
	}
	switch {
	case text.Len() > 0:
	case record.Checking:
		text.WriteString("no goroutine is waiting for a lock\n")
	default:
		text.WriteString("no goroutine is waiting for a section\n")
	}
	describeUncontended(&text, holders, stacks)
	if !record.Checking {
		text.WriteString(blindSpots)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// holdersAndStacks returns the recorded holders by the address of their lock. It leaves out
// any that came or went while the stacks were taken, so one with no stack has exited.
func holdersAndStacks() (map[uintptr][]record.Holder, map[int64]string) {
	type hold struct {
		lock      uintptr
		goroutine int64
	}
	before := map[hold]bool{}
	for _, h := range record.AllHolders() {
		before[hold{h.Address, h.Goroutine}] = true
	}
	stacks := goroutine.Stacks()
	holders := map[uintptr][]record.Holder{}
	globalHolder, _ := Global().holder()
	for _, h := range record.AllHolders() {
		leftInC := h.Address == uintptr(unsafe.Pointer(Global())) && h.Goroutine != globalHolder
		if before[hold{h.Address, h.Goroutine}] && !leftInC {
			holders[h.Address] = append(holders[h.Address], h)
		}
	}
	return holders, stacks
}

// describeLock is [Status.String] for a Mutex or an RWMutex.
func describeLock(text *strings.Builder, holders []record.Holder, queue []Waiter, stacks map[int64]string) {
	name := queue[0].wait.Name()
	if len(holders) == 0 {
		text.WriteString(name + " is changing hands, or has readers that are not known by name\n")
	}
	for _, h := range holders {
		holder := Goroutine{h.Goroutine, goroutine.FromUser(stacks[h.Goroutine])}
		text.WriteString(name + " is held" + h.Mode.Purpose() + holder.asHolder(h.Site()))
	}
	addStacks(queue, stacks)
	describeWaiters(text, queue)
}

// describeUncontended lists holders in brief, counting the locks that one took at the same place.
func describeUncontended(text *strings.Builder, byLock map[uintptr][]record.Holder, stacks map[int64]string) {
	type place struct {
		goroutine int64
		site      string
	}
	groups := map[place][]record.Holder{}
	for _, address := range slices.Sorted(maps.Keys(byLock)) {
		for _, h := range byLock[address] {
			p := place{h.Goroutine, h.Site()}
			groups[p] = append(groups[p], h)
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(groups), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.goroutine, b.goroutine), cmp.Compare(a.site, b.site))
	}) {
		first, more, exited := groups[p][0], "", ""
		if n := len(groups[p]) - 1; n > 0 {
			more = fmt.Sprintf(" (and %d more)", n)
		}
		if stacks[p.goroutine] == "" {
			exited = ", which has exited"
		}
		fmt.Fprintf(text, "%s%s has no waiter, and is held%s by goroutine %d%s\n%s",
			first.Mode.Name(first.Address), more, first.Mode.Purpose(), p.goroutine, exited, tookItAt(p.goroutine, p.site))
	}
}
