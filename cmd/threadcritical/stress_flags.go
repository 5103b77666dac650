package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

type stressSettings struct {
	lockList, scenarioList string
	duration               time.Duration
	seed                   uint64
	replay                 string
	json, verbose          bool

	locks   []namedLock // in the order of knownLocks
	options []stress.Option
}

func (s *stressSettings) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("stress", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&s.lockList, "locks", "", "comma-separated `list` of locks (default all)")
	flags.StringVar(&s.scenarioList, "scenarios", "", "comma-separated `list` of scenarios (default all that apply)")
	flags.DurationVar(&s.duration, "duration", 2500*time.Millisecond, "`time` spent probing each lock; each violation adds a few seconds")
	flags.Uint64Var(&s.seed, "seed", 0, "`number` that fixes the choice of trials (default random)")
	flags.StringVar(&s.replay, "replay", "", "repeat the violation with this `token`, which -v prints")
	flags.BoolVar(&s.json, "json", false, "print the reports as JSON")
	flags.BoolVar(&s.verbose, "v", false, "print every result in full, with the source around each frozen thread")
	return flags
}

func parseStressFlags(args []string) (*stressSettings, error) {
	s := new(stressSettings)
	flags := s.flags()
	s.seed = uint64(rand.Uint32())
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}

	s.locks = knownLocks()
	if s.lockList != "" {
		chosen := strings.Split(s.lockList, ",")
		for _, name := range chosen {
			if !slices.Contains(lockFlags(), name) {
				return nil, fmt.Errorf("unknown lock %q; choose from %v", name, lockFlags())
			}
		}
		s.locks = slices.DeleteFunc(s.locks, func(l namedLock) bool { return !slices.Contains(chosen, l.flag) })
	}

	s.options = []stress.Option{stress.Duration(s.duration), stress.Seed(s.seed)}
	if s.scenarioList != "" {
		for name := range strings.SplitSeq(s.scenarioList, ",") {
			s.options = append(s.options, stress.Only(stress.Scenario(name)))
		}
	}
	if s.replay != "" {
		if len(s.locks) != 1 {
			return nil, errors.New("-replay needs -locks to name one lock")
		}
		s.options = append(s.options, stress.Replay(s.replay))
	}
	return s, stress.Validate(s.options...)
}

func lockFlags() (names []string) {
	for _, lock := range knownLocks() {
		names = append(names, lock.flag)
	}
	return names
}

func stressHelp(w io.Writer) {
	say(w, `Usage: threadcritical stress [flags]

Runs each lock in a child process, freezes a thread at one instruction of the lock
after another, and checks that the other threads can still work. Locks that do not
promise this are run too, for comparison. To check a lock of your own, call
stress.Run(t, NewLock) in a test.

Flags:
`)
	flags := new(stressSettings).flags()
	flags.SetOutput(w)
	flags.PrintDefaults()
	say(w, "\nLocks:\n")
	for _, lock := range knownLocks() {
		whose := "%s, for comparison"
		if lock.ours {
			whose = "threadcritical's %s"
		}
		say(w, "  %-17s"+whose+"\n", lock.flag, lock.Name)
	}
	say(w, "\nScenarios:\n")
	for _, scenario := range stress.Scenarios() {
		say(w, "  %-17s%s\n", scenario, scenario.Promise())
	}
	say(w, "  %-17s%s\n", stress.Suspend, "short for release, reacquire, wake and frozen-waiters")
	say(w, `
Exit codes:
  0    the threadcritical locks kept their promises, whatever the others did
  %d    a threadcritical lock broke one
  %d    bad command line
  %d    a scenario was skipped (ptrace is not allowed, say) or could not decide
  %d    the harness itself failed
  %d  interrupted

Examples:
  threadcritical stress -locks sync -scenarios suspend -v
  threadcritical stress -locks mutex,section,global -duration 5m -json
`, exitViolation, exitUsage, exitUnchecked, exitError, exitInterrupted)
}
