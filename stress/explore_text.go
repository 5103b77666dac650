package stress

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/explore"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// String describes x for a person: in one line, or in full if there is a fault.
func (x *exploration) String() string {
	if x.Fault != nil {
		return printable(x.faultText())
	}
	runs := fmt.Sprintf("%s in %v", plural(x.Runs, "run"), x.Elapsed.Round(time.Millisecond))
	switch {
	case x.NoFreeze != nil && x.failed():
		return printable(fmt.Sprintf("no thread could be frozen: %v. The body ran in a free loop instead, %s, and did not fail.\n"+
			"To accept that, pass stress.AllowSkips().", x.NoFreeze, runs))
	case x.NoFreeze != nil:
		return printable(fmt.Sprintf("pass, but with no thread frozen: the body ran in a free loop, %s, because %v", runs, x.NoFreeze))
	case x.config.schedule != nil:
		return "pass: the replay did not bring the fault back in " + runs
	}
	text := fmt.Sprintf("pass: %s; %s reached, %d tried; ", runs, plural(x.Reached, "place"), x.Tried)
	if x.OutOfTime {
		text += "time ran out before every place was tried, so raise stress.Duration or make the body smaller"
	} else {
		if x.Tried < x.Reached {
			text += "the rest did not come up again; "
		}
		text += plural(x.Combined, "run") + " had several freezes"
	}
	if x.Discarded > 0 {
		text += fmt.Sprintf("; %s not judged, having been held up by the machine", plural(x.Discarded, "run"))
	}
	return text
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (x *exploration) faultText() string {
	f := x.Fault
	replayed := x.config.schedule != nil
	caused := len(f.Stops) > 0 && (f.Seen > 0 || replayed)

	var text strings.Builder
	switch text.WriteString(x.symptom()); {
	case caused:
		fmt.Fprintf(&text, ", with %s", plural(len(f.Stops), "freeze"))
	case len(f.Stops) == 0:
		text.WriteString(", with nothing frozen")
	default:
		text.WriteString(", by chance: the freezes of that run did not bring it back")
	}
	fmt.Fprintf(&text, " (run %d, after %v).\n", x.Runs, x.Elapsed.Round(time.Millisecond))
	if output := cmp.Or(f.Race, testOutput(f.Output)); output != "" {
		fmt.Fprintf(&text, "\n%s\n", indent(output))
	}
	for i, stop := range f.Stops {
		if caused {
			text.WriteString(stopText(stop, i, len(f.Stops), f.Kind))
		}
	}
	if len(f.Stuck) > 0 {
		fmt.Fprintf(&text, "\nAfter %v:\n%s", f.Waited.Round(100*time.Millisecond), goroutinesText(f.Stuck, "is"))
	}
	switch {
	case x.NoFreeze != nil:
		fmt.Fprintf(&text, "\nThe body ran in a free loop, because %v.", x.NoFreeze)
	case f.Kind == explore.Hung && f.Tries == 0 && !replayed:
		text.WriteString("\nIf the body is only slow, raise stress.Duration.")
	case replayed:
	case f.Seen == 0:
		fmt.Fprintf(&text, "\nIt did not come back in %s more, so there is no replay.", plural(f.Tries, "run"))
	default:
		fmt.Fprintf(&text, "\nIt came back in %d of %s.\nReplay: %s", f.Seen, plural(f.Tries, "run"), x.call.replayCommand(f.Schedule.Token()))
	}
	return text.String()
}

func (x *exploration) symptom() string {
	switch f := x.Fault; {
	case f.Race != "":
		return "the body has a data race"
	case f.Kind == explore.Failed:
		return "the body failed"
	case f.Kind == explore.Crashed && crashLine.MatchString(f.Output):
		return "the body crashed"
	case f.Kind == explore.Crashed:
		return "the body exited the process (" + f.Exit + ")"
	case f.Kind == explore.Hung:
		return "the body never returned"
	case f.Kind == explore.Leaked:
		return "the body left a goroutine behind that never ends"
	}
	return "the body is not lock-free: a goroutine waited for the frozen one"
}

var (
	// The compiler's name for the call in a go or defer statement.
	wrapperSuffix = regexp.MustCompile(`\.(go|defer)wrap\d+$`)
	crashLine     = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	// What package testing prints around the body's own messages, and the harness's calls in a traceback.
	testFraming = regexp.MustCompile(`(?m)^\s*(--- (FAIL|SKIP): .*|FAIL|PASS|coverage: .*|(testing\.|created by testing\.|\S*/stress/internal/child\.).*\n\s+\S+:\d+.*)\n`)
)

// testOutput returns what the body has to say in the output of its child.
func testOutput(output string) string {
	lines := strings.Split(testFraming.ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, "        ") // A subtest's indent.
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func stopText(stop explore.Stop, index, stops int, kind explore.Kind) string {
	var text strings.Builder
	at := tracer.Source(stop.Stack)
	fmt.Fprintf(&text, "\nA goroutine was frozen at %v", Frame{path.Base(at.Function), at.File, at.Line})
	if stop.Visit > 1 {
		fmt.Fprintf(&text, ", on visit %d to that place", stop.Visit)
	}
	fmt.Fprintf(&text, "\n%s", Frame(at).source())
	depth := slices.Index(stop.Stack, at)
	if depth > 0 {
		fmt.Fprintf(&text, "    inside %v\n", brief(stop.Stack[depth-1]))
	}
	text.WriteString(callersText(stop.Stack))
	if stop.Hold > 0 {
		fmt.Fprintf(&text, "It stayed frozen for %v, so that a timer could fire.\n", stop.Hold.Round(10*time.Microsecond))
	}
	if len(stop.Meanwhile) > 0 {
		fmt.Fprintf(&text, "Meanwhile the others ran:\n%s", linesText(stop.Meanwhile))
	}
	if stop.Recorded && kind != explore.Waited { // Then they are listed as stuck.
		fmt.Fprintf(&text, "When it was resumed:\n%s", goroutinesText(stop.Others, "was"))
		if !slices.ContainsFunc(stop.Others, func(g child.Goroutine) bool { return !g.RunsBody }) {
			text.WriteString("    no other goroutine was left\n")
		}
	}
	if index+1 < stops {
		text.WriteString("It was resumed before the next freeze.\n")
	}
	return text.String()
}

// brief leaves out f's directory and the path of its package.
func brief(f tracer.Frame) Frame {
	if f.Function == "" {
		return Frame{}
	}
	return Frame{path.Base(f.Function), path.Base(f.File), f.Line}
}

// callersText lists the callers of the stack's [tracer.Source].
func callersText(stack []tracer.Frame) (text string) {
	const mostCallers = 4
	callers := slices.Clone(stack[slices.Index(stack, tracer.Source(stack))+1:])
	callers = slices.DeleteFunc(callers, func(f tracer.Frame) bool { return !f.UserCode() })
	for _, f := range callers[:min(mostCallers, len(callers))] {
		text += fmt.Sprintf("    called from %v\n", brief(f))
	}
	return text
}

// linesText lists lines by function, in the order that each function was first seen.
func linesText(passed []tracer.Frame) (text string) {
	const mostFunctions = 10
	var functions []tracer.Frame
	lines := map[tracer.Frame][]string{}
	if outside := slices.DeleteFunc(slices.Clone(passed), tracer.Frame.OfLocks); len(outside) > 0 {
		passed = outside
	}
	for _, f := range passed {
		function, line := tracer.Frame{Function: wrapperSuffix.ReplaceAllString(f.Function, ""), File: f.File}, fmt.Sprint(f.Line)
		if lines[function] == nil {
			functions = append(functions, function)
		}
		if !slices.Contains(lines[function], line) {
			lines[function] = append(lines[function], line)
		}
	}
	for i, f := range functions {
		if i == mostFunctions {
			return text + fmt.Sprintf("    and %s more\n", plural(len(functions)-i, "function"))
		}
		text += fmt.Sprintf("    %s:%s (%s)\n", path.Base(f.File), strings.Join(lines[f], ","), path.Base(f.Function))
	}
	return text
}

// goroutinesText says where goroutines are. Those that are in the same place share a line.
func goroutinesText(goroutines []child.Goroutine, verb string) (text string) {
	const mostPlaces = 10
	var places []string
	counts := map[string]int{}
	for _, g := range goroutines {
		if g.Creator.OfLocks() && strings.HasSuffix(g.Creator.Function, ".watch") {
			continue // The locks' watchdog, which comes and goes with their waiters.
		}
		who, state := "a goroutine", "waiting in "+g.State
		if g.RunsBody {
			who = "the body"
		}
		if g.Running() {
			state = "running"
		}
		place := fmt.Sprintf("%s %s %s at %v\n", who, verb, state, brief(tracer.Source(g.Stack)))
		switch {
		case g.RunsBody && !slices.ContainsFunc(g.Stack, tracer.Frame.UserCode):
			place = "the body had returned\n"
		case g.Creator.UserCode():
			place += callersText(g.Stack) + fmt.Sprintf("    started at %v\n", brief(g.Creator))
		case !g.RunsBody:
			place += callersText(g.Stack)
		}
		if counts[place]++; counts[place] == 1 {
			places = append(places, place)
		}
	}
	for _, place := range places[:min(len(places), mostPlaces)] {
		if text += indent(place) + "\n"; counts[place] > 1 {
			text += fmt.Sprintf("        and %d more like it\n", counts[place]-1)
		}
	}
	if len(places) > mostPlaces {
		text += fmt.Sprintf("    and others in %d more places\n", len(places)-mostPlaces)
	}
	return text
}
