package critical

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

// A Status says who holds a section, and who waits for it.
type Status struct {
	// Section is the section described.
	Section *Section
	// Depth is the number of levels held, or 0 if the section is free.
	Depth int
	// Holder is the goroutine that holds the section. Its ID is 0 if the section
	// is free, or was entered from C.
	Holder Goroutine
	// LockedAt is where the holder took its first level: a few calls, innermost first,
	// one to a line. It is empty without the lockcheck tag.
	LockedAt string
	// Waiters are the goroutines asleep waiting for it, longest wait first.
	Waiters []Waiter
}

// A Goroutine is a holder or a waiter.
type Goroutine struct {
	// ID is the number that stack dumps show.
	ID int64
	// Stack is what it is doing now, as [runtime.Stack] prints it, but without the frames
	// of a call into this library. It is empty if the goroutine has exited.
	Stack string
}

// A Waiter is a goroutine that waits for a lock.
type Waiter struct {
	Goroutine
	// Waited is how long it has been waiting.
	Waited time.Duration

	wait *record.Wait
}

// Status reports on s without taking it. It stops the world to collect stacks, as
// [runtime.Stack] does. If s is changing hands, the parts may be of different moments.
func (s *Section) Status() Status {
	status := s.statusWith(waiters()[&s.state.Lock])
	return status.withStacks(goroutine.Stacks())
}

// statusWith returns the status without stacks.
func (s *Section) statusWith(waiters []Waiter) Status {
	status := Status{Section: s}
	status.Holder.ID, status.Depth = s.holder()
	status.LockedAt = s.holderRecord(status.Holder.ID).Site()
	status.Waiters = slices.DeleteFunc(waiters, func(w Waiter) bool { return w.ID == status.Holder.ID })
	return status
}

// waiters returns the goroutines that wait for each lock, longest wait first.
func waiters() map[*lockstate.Lock][]Waiter {
	waits, now := record.Waits(), sched.Now()
	slices.Reverse(waits)
	slices.SortStableFunc(waits, func(a, b *record.Wait) int { return cmp.Compare(a.Since, b.Since) })
	byLock := map[*lockstate.Lock][]Waiter{}
	for _, w := range waits {
		byLock[w.Lock] = append(byLock[w.Lock], Waiter{Goroutine{ID: w.Goroutine}, now - w.Since, w})
	}
	return byLock
}

// sectionOf returns the section that w is for, or nil if it is for another kind of lock.
func sectionOf(w *record.Wait) *Section {
	if w.Mode != record.Section {
		return nil
	}
	return (*Section)(unsafe.Pointer(w.Lock))
}

// holdersOf returns the holders of the lock that w is for.
func holdersOf(w *record.Wait) []record.Holder {
	s := sectionOf(w)
	if s == nil {
		return record.Holders(w.Lock)
	}
	id, _ := s.holder()
	return []record.Holder{s.holderRecord(id)}
}

// holderRecord describes goroutine id as the holder of s, which knows its holder in every build.
func (s *Section) holderRecord(id int64) record.Holder {
	for _, h := range record.Holders(&s.state.Lock) {
		if h.Goroutine == id {
			return h
		}
	}
	return record.Holder{Goroutine: id, Site: func() string { return "" }}
}

// holder returns the goroutine that holds s, or 0, and the depth.
func (s *Section) holder() (id int64, depth int) {
	id, depth = s.state.Holder()
	if s.byThread() {
		id = lockstate.GlobalSection().Goroutine.Load()
	}
	return id, depth
}

func (s Status) withStacks(stacks map[int64]string) Status {
	s.Holder.Stack = goroutine.FromUser(stacks[s.Holder.ID])
	if id, _ := s.Section.holder(); s.Holder.ID != 0 && s.Holder.Stack == "" && id != s.Holder.ID {
		s.Holder, s.Depth, s.LockedAt = Goroutine{}, 0, "" // It let go before it exited.
	}
	addStacks(s.Waiters, stacks)
	return s
}

func addStacks(waiters []Waiter, stacks map[int64]string) {
	for i := range waiters {
		waiters[i].Stack = goroutine.FromUser(stacks[waiters[i].ID])
	}
}

// String describes the holder with its stack, and each waiter in a line.
func (s Status) String() string {
	var text strings.Builder
	text.WriteString(record.Section.Name(uintptr(unsafe.Pointer(s.Section))))
	switch {
	case s.Depth == 0:
		text.WriteString(" is free\n")
	case s.Holder.ID == 0:
		fmt.Fprintf(&text, " is held at depth %d by a thread that entered from C\n", s.Depth)
	default:
		fmt.Fprintf(&text, " is held at depth %d%s", s.Depth, s.Holder.asHolder(s.LockedAt))
	}
	describeWaiters(&text, s.Waiters)
	return text.String()
}

func (g Goroutine) asHolder(site string) string {
	if g.Stack == "" {
		return fmt.Sprintf(" by goroutine %d, which has exited\n%s", g.ID, tookItAt(g.ID, site))
	}
	return fmt.Sprintf(" by goroutine %d:\n%s%s", g.ID, indent(g.Stack), tookItAt(g.ID, site))
}

func tookItAt(id int64, site string) string {
	if site == "" {
		return ""
	}
	return fmt.Sprintf("  goroutine %d took it at\n%s", id, indent(site))
}

func describeWaiters(text *strings.Builder, waiters []Waiter) {
	for _, w := range waiters {
		fmt.Fprintf(text, "  goroutine %d has waited %v", w.ID, w.Waited.Round(time.Millisecond))
		if line := goroutine.InnermostLine(w.Stack); line != "" {
			text.WriteString(" at " + line)
		}
		text.WriteString("\n")
	}
}

func indent(lines string) string {
	return "    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}
