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
	// Waiters are the goroutines asleep waiting for it, longest wait first.
	Waiters []Waiter
}

// A Goroutine is a holder or a waiter.
type Goroutine struct {
	// ID is the number that stack dumps show.
	ID int64
	// Stack is what it is doing now, as [runtime.Stack] prints it. It is empty if
	// the goroutine has exited.
	Stack string
}

// A Waiter is a goroutine that waits for a section.
type Waiter struct {
	Goroutine
	// Waited is how long it has been waiting.
	Waited time.Duration

	wait *record.Wait
}

// Status reports on s without taking it. It stops the world to collect stacks, as
// [runtime.Stack] does. If s is changing hands, the parts may be of different moments.
func (s *Section) Status() Status {
	status := s.statusWith(waiters()[s])
	return status.withStacks(goroutine.Stacks())
}

// statusWith returns the status without stacks.
func (s *Section) statusWith(waiters []Waiter) Status {
	status := Status{Section: s}
	status.Holder.ID, status.Depth = s.holder()
	status.Waiters = slices.DeleteFunc(waiters, func(w Waiter) bool { return w.ID == status.Holder.ID })
	return status
}

// waiters returns the goroutines that wait for each section, longest wait first.
func waiters() map[*Section][]Waiter {
	waits, now := record.Waits(), sched.Now()
	slices.Reverse(waits)
	slices.SortStableFunc(waits, func(a, b *record.Wait) int { return cmp.Compare(a.Since, b.Since) })
	bySection := map[*Section][]Waiter{}
	for _, w := range waits {
		s := (*Section)(unsafe.Pointer(w.Lock))
		bySection[s] = append(bySection[s], Waiter{Goroutine{ID: w.Goroutine}, now - w.Since, w})
	}
	return bySection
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
	s.Holder.Stack = stacks[s.Holder.ID]
	if id, _ := s.Section.holder(); s.Holder.ID != 0 && s.Holder.Stack == "" && id != s.Holder.ID {
		s.Holder, s.Depth = Goroutine{}, 0 // It let go before it exited.
	}
	for i := range s.Waiters {
		s.Waiters[i].Stack = stacks[s.Waiters[i].ID]
	}
	return s
}

// String describes the holder with its stack, and each waiter in a line.
func (s Status) String() string {
	var text strings.Builder
	text.WriteString(s.Section.name())
	switch {
	case s.Depth == 0:
		text.WriteString(" is free\n")
	case s.Holder.ID == 0:
		fmt.Fprintf(&text, " is held at depth %d by a thread that entered from C\n", s.Depth)
	case s.Holder.Stack == "":
		fmt.Fprintf(&text, " is held at depth %d by goroutine %d, which has exited\n", s.Depth, s.Holder.ID)
	default:
		fmt.Fprintf(&text, " is held at depth %d by goroutine %d:\n%s", s.Depth, s.Holder.ID, indent(s.Holder.Stack))
	}
	for _, w := range s.Waiters {
		fmt.Fprintf(&text, "  goroutine %d has waited %v\n", w.ID, w.Waited.Round(time.Millisecond))
	}
	return text.String()
}

func (s *Section) name() string {
	if s == Global() {
		return "the global section"
	}
	return fmt.Sprintf("section %p", s)
}

func indent(stack string) string {
	return "    " + strings.ReplaceAll(stack, "\n", "\n    ") + "\n"
}
