package child

import (
	"slices"
	"strconv"
	"strings"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A Goroutine is one entry of a stack dump.
type Goroutine struct {
	ID int
	// State is what the runtime says that it is doing, such as "chan receive".
	State string
	// Stack holds its calls, innermost first, as far as the first call of this package.
	Stack []tracer.Frame
	// Creator is the go statement that started it.
	Creator tracer.Frame
	// RunsBody is set on the goroutine that calls the body and its clean-ups.
	RunsBody bool
}

// Running reports whether g was running, or ready to.
func (g Goroutine) Running() bool {
	return slices.Contains([]string{"running", "runnable", "preempted", "copystack"}, g.State)
}

const ownPackage = "/stress/internal/child."

// parseDump returns the goroutines of a dump, less those that this package has started.
func parseDump(dump string) (all []Goroutine) {
	runners := map[int]bool{}
	parents := map[int]int{}
	for entry := range strings.SplitSeq(dump, "\n\n") {
		g, parent := parseGoroutine(entry)
		if strings.Contains(g.Creator.Function, ownPackage) {
			runners[g.ID] = true
		} else if g.ID != 0 {
			all, parents[g.ID] = append(all, g), parent
		}
	}
	for i, g := range all {
		all[i].RunsBody = runners[parents[g.ID]] && g.Creator.Function == "testing.(*T).Run"
	}
	slices.SortFunc(all, func(a, b Goroutine) int { return a.ID - b.ID })
	return all
}

// parseGoroutine reads one entry of a dump, and returns the id of the goroutine's parent too.
func parseGoroutine(entry string) (g Goroutine, parent int) {
	lines := strings.Split(entry, "\n")
	// goroutine 7 [chan receive, 2 minutes]:
	id, _, _ := strings.Cut(strings.TrimPrefix(lines[0], "goroutine "), " ")
	_, state, _ := strings.Cut(lines[0], "[")
	state, _, _ = strings.Cut(state, " labels:")
	g.ID, _ = strconv.Atoi(id)
	g.State = state[:max(strings.IndexAny(state+"]", ",]"), 0)]

	inHarness := false
	for i := 1; i+1 < len(lines); i++ {
		// A call takes two lines, of which the second is "\tfile:line +0x1d".
		position, isCall := strings.CutPrefix(lines[i+1], "\t")
		position, _, _ = strings.Cut(position, " +0x")
		colon := strings.LastIndexByte(position, ':')
		if !isCall || colon < 0 {
			continue
		}
		frame := tracer.Frame{File: position[:colon]}
		frame.Line, _ = strconv.Atoi(position[colon+1:])
		if creator, ok := strings.CutPrefix(lines[i], "created by "); ok {
			frame.Function, id, _ = strings.Cut(creator, " in goroutine ")
			g.Creator = frame
			parent, _ = strconv.Atoi(id)
			break
		}
		frame.Function = lines[i][:max(strings.LastIndexByte(lines[i], '('), 0)]
		if inHarness = inHarness || strings.Contains(frame.Function, ownPackage); !inHarness {
			g.Stack = append(g.Stack, frame)
		}
	}
	return g, parent
}

// parseStack returns the calls in one goroutine's entry of a dump.
func parseStack(entry string) []tracer.Frame {
	g, _ := parseGoroutine(entry)
	return g.Stack
}
