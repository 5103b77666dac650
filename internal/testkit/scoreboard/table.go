package scoreboard

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/threadcritical/threadcritical/stress"
)

// Text returns a table of scenario against lock, and the reason for each result that is not a pass.
func Text(reports []stress.Report) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows(reports) {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // A Builder takes everything.
	}
	_ = table.Flush()
	text.WriteString("\n" + legend(reports) + "\n")
	for i, note := range notes(reports) {
		if i == 0 {
			text.WriteString("\n")
		}
		text.WriteString(note + "\n")
	}
	return text.String()
}

// Markdown returns what [Text] does, as Markdown.
func Markdown(reports []stress.Report) string {
	var text strings.Builder
	for i, row := range rows(reports) {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	text.WriteString("\n" + legend(reports) + "\n\n")
	for _, note := range notes(reports) {
		text.WriteString("- " + strings.ReplaceAll(note, "*", `\*`) + "\n")
	}
	return text.String()
}

func rows(reports []stress.Report) [][]string {
	heading := []string{"scenario"}
	for _, report := range reports {
		heading = append(heading, report.Lock)
	}
	rows := [][]string{heading}
	for _, scenario := range stress.Scenarios() {
		row, wanted := []string{string(scenario)}, false
		for _, report := range reports {
			result, ran := report.Result(scenario)
			row, wanted = append(row, cell(result)), wanted || ran
		}
		if wanted {
			rows = append(rows, row)
		}
	}
	return rows
}

func cell(r stress.Result) string {
	switch {
	case r.Verdict == "":
		return "-"
	case r.Verdict == stress.Violated:
		return fmt.Sprint("FAIL ", r.Probes)
	case r.Verdict != stress.Pass:
		return string(r.Verdict)
	case r.Scenario == stress.Fairness:
		return fmt.Sprintf("%.1f ms", r.Slowest.Seconds()*1000)
	case r.Technique == stress.Running:
		return "ok"
	}
	return fmt.Sprintf("ok %d/%d", r.Probes, r.Instructions)
}

func legend(reports []stress.Report) string {
	technique := ""
	for _, report := range reports {
		for _, result := range report.Results {
			if result.Technique == stress.Stepping || result.Technique == stress.Sampling {
				technique = ", by " + string(result.Technique)
			}
		}
	}
	return "ok P/I: passed P probes with a thread frozen at I distinct instructions" + technique + ".\n" +
		"ok: passed with no thread frozen. FAIL P: broke at probe P. -: does not apply.\n" +
		"fairness: the longest wait among looping threads; not judged."
}

// notes explains each violation, and each distinct reason for checking less than was asked.
func notes(reports []stress.Report) []string {
	var notes []string
	for _, report := range reports {
		for _, r := range report.Results {
			note := ""
			switch {
			case r.Violation != nil:
				note = fmt.Sprintf("%s, %s: %s", report.Lock, r.Scenario, where(r.Violation))
			case r.Verdict == stress.Inconclusive:
				note = fmt.Sprintf("%s, %s: %v", report.Lock, r.Scenario, r)
			case r.Verdict == stress.Skipped:
				note = r.String()
			}
			if note != "" && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func where(v *stress.Violation) string {
	if len(v.Frozen) == 0 || v.Crashed {
		return v.Summary
	}
	thread, how := v.Frozen[0], "frozen"
	if thread.Asleep {
		how = "frozen asleep"
	}
	at := thread.At
	_, at.Function = path.Split(at.Function)
	if at.File != "" {
		at.File = path.Join(path.Base(path.Dir(at.File)), path.Base(at.File))
	}
	text := fmt.Sprintf("%s %s in %s at %v", thread.Role, how, thread.Call, at)
	if len(thread.Stack) > 0 && thread.Stack[0].File == "" && thread.Stack[0] != thread.At {
		text += ", inside " + thread.Stack[0].Function // C code
	}
	return text
}
