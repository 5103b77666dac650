package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/threadcritical/threadcritical/internal/testkit/scoreboard"
	"github.com/threadcritical/threadcritical/stress"
)

// The exit codes of the stress command, besides 0 and exitUsage.
const (
	exitViolation   = 1
	exitUnchecked   = 3
	exitError       = 4
	exitInterrupted = 130
)

func runStress(args []string, stdout, stderr io.Writer) int {
	settings, err := parseStressFlags(args)
	if errors.Is(err, flag.ErrHelp) {
		stressHelp(stdout)
		return 0
	}
	if err != nil {
		say(stderr, "threadcritical stress: %v\nRun \"threadcritical stress -h\" for help.\n", escaped(err))
		return exitUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	reports, err := scoreboard.Run(ctx, lanes(settings.locks), stderr, settings.options...)
	if ctx.Err() != nil {
		say(stderr, "threadcritical stress: interrupted\n")
		return exitInterrupted
	}
	if err == nil {
		err = settings.print(stdout, reports)
	}
	if err != nil {
		say(stderr, "threadcritical: %v\n", err)
		return exitError
	}
	return exitCode(settings.locks, reports)
}

// lanes arranges the locks into series that run side by side. Ours keep a processor busy;
// the others spend most of their time stalled.
func lanes(locks []namedLock) [][]scoreboard.Lock {
	var ours, others []scoreboard.Lock
	for _, lock := range locks {
		if lock.ours {
			ours = append(ours, lock.Lock)
		} else {
			others = append(others, lock.Lock)
		}
	}
	return slices.AppendSeq([][]scoreboard.Lock{ours}, slices.Chunk(others, 2))
}

func exitCode(locks []namedLock, reports []stress.Report) (code int) {
	for i, report := range reports {
		for _, result := range report.Results {
			switch {
			case result.Verdict == stress.Violated && locks[i].ours:
				return exitViolation
			case result.Verdict == stress.Skipped, result.Verdict == stress.Inconclusive && locks[i].ours:
				code = exitUnchecked
			}
		}
	}
	return code
}

func (s *stressSettings) print(w io.Writer, reports []stress.Report) error {
	for i, report := range reports {
		for _, result := range report.Results {
			if v := result.Violation; v != nil && v.Replay != "" {
				v.Command = "threadcritical stress -locks " + s.locks[i].flag + " -replay '" + v.Replay + "'"
			}
		}
	}
	code := exitCode(s.locks, reports)
	if s.json {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			Platform string          `json:"platform"`
			Note     string          `json:"note,omitempty"`
			ExitCode int             `json:"exitCode"`
			Reports  []stress.Report `json:"reports"`
		}{runtime.GOOS + "/" + runtime.GOARCH, systemNote(), code, reports})
	}

	var text strings.Builder
	text.WriteString(scoreboard.Text(reports))
	for i, report := range reports {
		for _, result := range report.Results {
			if s.verbose || result.Violation != nil && (s.locks[i].ours || s.replay != "") {
				say(&text, "\n%s, %s: %v\n", report.Lock, result.Scenario, result)
			}
		}
	}
	if note := systemNote(); note != "" {
		say(&text, "\n%s\n", note)
	}
	say(&text, "\n%s Seed %d.\n", s.conclusion(code), reports[0].Seed)
	_, err := io.WriteString(w, text.String())
	return err
}

func (s *stressSettings) conclusion(code int) string {
	switch {
	case code == exitViolation:
		return "A threadcritical lock broke a promise."
	case code == exitUnchecked:
		return "Some scenarios could not run or could not decide, so not every promise was checked."
	case s.locks[0].ours:
		return "The threadcritical locks kept every promise that was checked."
	}
	return "No threadcritical lock was run."
}
