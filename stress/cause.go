package stress

import (
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

const (
	maxSearches = 3
	// A search takes searchTime, and more while basic schedules remain.
	searchTime = 2 * time.Second
	// A replay is tried for replayTime, which is less than its user will give it.
	replayTime = time.Second
	// A schedule is fixed if its replay needs no more probes than this.
	fixedWithin = 3
)

// findCause returns the most useful report of the fault found. That is a fixed schedule, so that
// its frozen line is the cause: if found was met by chance, others are searched for. The
// report has a replay only if that has been seen to work.
func (s *session) findCause(found *fault) *fault {
	if r := s.config.replay; r != nil {
		found.replay = *r // It has just worked.
	}
	if s.config.replay != nil || s.config.searching {
		return s.withReplay(found)
	}
	var repeatable *fault
	for candidate, searches := found, 1; candidate != nil; searches++ {
		if !candidate.freeRunning {
			again := s.repeatFault(candidate)
			if again != nil && s.isFixed(candidate, again) {
				return s.withReplay(candidate)
			}
			if again != nil && repeatable == nil {
				repeatable = candidate
			}
		}
		if searches > maxSearches {
			break
		}
		candidate = s.search(found, searches)
	}
	switch {
	case repeatable != nil:
		return s.withReplay(repeatable)
	case found.freeRunning && s.repeatFault(found) != nil && s.repeatFault(found) != nil: // Once may be luck.
		return s.withReplay(found)
	}
	return found
}

// isFixed reports whether f's schedule is what causes it, given that its replay found again.
func (s *session) isFixed(f, again *fault) bool {
	switch {
	case f.overlappedInRace:
		return false
	case f.replay.hit != 0:
		return again.probes <= fixedWithin
	case f.Property != Exclusion || f.Race || f.Crashed:
		return true
	}
	// With nobody frozen, threads that wake together can overlap by chance, but not at once every time.
	atOnce := func(again *fault) bool { return again != nil && again.trials <= 1 }
	return atOnce(again) && atOnce(s.repeatFault(f)) && atOnce(s.repeatFault(f))
}

func (s *session) withReplay(f *fault) *fault {
	f.Replay = f.replay.String()
	f.Command = s.call.replayCommand(f.Replay)
	return f
}

// repeatFault runs f's replay as its user would, and returns the fault if it comes again.
func (s *session) repeatFault(f *fault) *fault {
	config := *s.config
	config.replay, config.duration = &f.replay, min(config.duration, replayTime)
	return s.lookFor(f, f.replay.scenario, &config)
}

// search makes the nth search of the stepped schedules for a fault like f.
func (s *session) search(f *fault, n int) *fault {
	scenario := f.Property
	if f.replay.scenario == Reentrancy {
		scenario = Reentrancy // The fault may need a holder that locks again.
	} else if f.Crashed && !slices.Contains(interleavedScenarios, scenario) {
		scenario = Exclusion
	}
	// A race report names its own lines.
	if f.Race || !tracer.Steps || s.noFreeze != nil || !slices.Contains(interleavedScenarios, scenario) {
		return nil
	}
	config := *s.config
	config.searching, config.duration, config.seed = true, searchTime, config.seed+uint64(n)
	return s.lookFor(f, scenario, &config)
}

// lookFor runs scenario in a session of its own, and returns the fault that it finds if that is of f's kind.
func (s *session) lookFor(f *fault, scenario Scenario, config *config) *fault {
	config.only, config.skip, config.progress = []Scenario{scenario}, nil, func(Scenario) {}
	other := newSession(s.ctx, s.call, config)
	defer other.closeChild()
	if config.searching {
		other.overtime = 3 * searchTime
	}
	if other.prepare(everyScenario) != nil || other.runScenario(scenario) != nil {
		return nil // f stands without it.
	}
	for _, found := range other.faults {
		if found.Crashed == f.Crashed && found.Race == f.Race && (f.Crashed || found.Property == f.Property) {
			found.Property = f.Property
			return found
		}
	}
	return nil
}
