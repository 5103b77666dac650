package stress

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/internal/sys/terminal"
)

// String describes r for a person: in one line, or in full if it is a violation.
func (r Result) String() string {
	text := string(r.Verdict)
	if r.Excused && r.Verdict == Violated {
		text += " (expected)"
	}
	switch {
	case r.Violation != nil:
		return text + " of " + r.Violation.String()
	case r.Verdict != Pass:
		return printable(text + ": " + r.Note)
	}
	var facts []string
	switch {
	case r.Technique != Running:
		facts = append(facts, fmt.Sprintf("%d probes at %d instructions, by %s", r.Probes, r.Instructions, r.Technique))
	case r.Probes > 0:
		facts = append(facts, fmt.Sprintf("%d probes with no thread frozen", r.Probes))
	}
	if r.Laps > 0 {
		facts = append(facts, fmt.Sprintf("%d free-running laps", r.Laps))
	}
	if r.Slowest > 0 {
		facts = append(facts, fmt.Sprint("slowest wait ", r.Slowest.Round(time.Microsecond)))
	}
	if r.Note != "" {
		facts = append(facts, r.Note)
	}
	return printable(text + ": " + strings.Join(facts, "; "))
}

// notes says, a line for each, what the run did not check.
func (r Report) notes() (notes []string) {
	if len(r.Unclaimed) > 0 {
		notes = append(notes, fmt.Sprintf("not run: %v; pass stress.SuspendSafe() if the lock must survive frozen threads", r.Unclaimed))
	}
	if len(r.Unexercised) > 0 {
		notes = append(notes, "not exercised: "+strings.Join(r.Unexercised, "; ")+"; to test these, wrap the lock in methods that package stress knows")
	}
	if r.Note != "" {
		notes = append(notes, r.Note)
	}
	return notes
}

// String describes v for a person, with the source around each frozen thread if it can be read.
func (v *Violation) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (%s)\n%s\n", v.Property, v.Property.Promise(), v.Summary)
	for _, t := range v.Frozen {
		how := "frozen"
		if t.Asleep {
			how = "frozen while asleep"
		}
		fmt.Fprintf(&text, "\nThe %s was %s in %s, at %v\n%s", t.Role, how, t.Call, t.At, t.At.source())
		if len(t.Stack) > 0 && t.Stack[0] != t.At {
			fmt.Fprintf(&text, "    inside %v\n", t.Stack[0])
		}
	}
	if len(v.Stuck) > 0 {
		text.WriteString("\n")
	}
	for _, t := range v.Stuck {
		fmt.Fprintf(&text, "The %s was stuck in %s, at %v\n", t.Role, t.Call, t.At)
	}
	if v.Output != "" {
		fmt.Fprintf(&text, "\n%s\n", indent(v.Output))
	}
	if len(v.Steps) > 0 {
		fmt.Fprintf(&text, "\nOn a new lock:\n%s\n", indent(strings.Join(v.Steps, "\n")))
	}
	if v.Command != "" {
		fmt.Fprintf(&text, "\nReplay: %s", v.Command)
	} else {
		text.WriteString("\nThere is no replay: no schedule was found that brings this about again.")
	}
	return printable(text.String())
}

// String returns "file:line (function)", or as much of that as is known.
func (f Frame) String() string {
	switch {
	case f.Function == "":
		return "an unknown place"
	case f.File == "":
		return f.Function
	}
	return fmt.Sprintf("%s:%d (%s)", f.File, f.Line, f.Function)
}

// source returns the lines around f, or "" if its file is not on this machine.
func (f Frame) source() string {
	const context = 3
	content, err := os.ReadFile(f.File)
	if err != nil {
		return ""
	}
	var text strings.Builder
	lines := strings.Split(strings.TrimRight(string(content), "\r\n"), "\n")
	for n := max(f.Line-context, 1); n <= min(f.Line+context, len(lines)); n++ {
		marker := " "
		if n == f.Line {
			marker = ">"
		}
		fmt.Fprintf(&text, "  %s %4d | %s\n", marker, n, strings.ReplaceAll(strings.TrimRight(lines[n-1], "\r"), "\t", "    "))
	}
	return text.String()
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}

// printable escapes what a terminal would obey instead of showing.
func printable(text string) string { return terminal.EscapeLines(text) }
