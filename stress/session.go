package stress

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A session runs the scenarios on one lock. It keeps one child until a violation leaves that unusable.
type session struct {
	supervisor

	// What has been learnt of the lock and the machine.
	methods       child.Method  // the methods that any side of the lock has
	sleeps        bool          // the lock's waiters have been seen to sleep
	slowest       time.Duration // the longest wait that ended by itself
	heartbeatTime time.Duration // a moving average of what one heartbeat takes
	noFreeze      error         // why threads cannot be frozen, or nil

	overtime   time.Duration // time beyond the duration that the remaining scenarios may use
	results    map[Scenario]*Result
	violations map[Scenario]*Violation // by property
}

func newSession(ctx context.Context, c call, config *config) *session {
	return &session{supervisor: supervisor{ctx: ctx, call: c, config: config}, overtime: config.duration * 3 / 4, results: map[Scenario]*Result{}, violations: map[Scenario]*Violation{}}
}

// A scenario ends early with one of these errors, a *fault, or an error that ends the session.
type (
	skipped   struct{ error }
	undecided struct{ error }
)

func (s *session) run() error {
	tracer.TuneThread()
	defer s.closeChild()
	err := s.openChild()
	if errors.Is(err, errors.ErrUnsupported) {
		for _, scenario := range slices.DeleteFunc(Scenarios(), func(c Scenario) bool { return !s.config.chosen(c) }) {
			s.results[scenario] = &Result{Scenario: scenario, Verdict: Skipped, Note: err.Error()}
		}
		return nil
	}
	if err != nil {
		return err
	}
	if err := s.newRunner(LostWake, 0).tryAlone(); err != nil {
		return err
	}

	planned := slices.DeleteFunc(specs(), func(spec spec) bool {
		return !s.config.chosen(spec.scenario) || s.config.only == nil && s.irrelevant(spec.scenario) != nil
	})
	if len(planned) == 0 {
		return errors.New("the options leave no scenario that applies to this lock")
	}
	for i, spec := range planned {
		s.config.progress(spec.scenario)
		if err := s.runScenario(spec, spec.share(s.config.duration, planned), i == 0); err != nil {
			return err
		}
	}
	return nil
}

// irrelevant says why a scenario has nothing to check on this lock, or returns nil.
func (s *session) irrelevant(scenario Scenario) error {
	switch {
	case scenario == Timeouts && s.methods == child.Lock:
		return errors.New("the lock has no TryLock, TryLockFor or LockContext")
	case scenario == Reentrancy && !s.config.reentrant:
		return errors.New("the lock is not declared reentrant")
	}
	return nil
}

func (s *session) runScenario(spec spec, share time.Duration, first bool) error {
	if s.violations[spec.scenario] != nil {
		return nil // An earlier scenario found this violation.
	}
	if err := s.openChild(); err != nil {
		return err
	}
	start := time.Now()
	d := s.newRunner(spec.scenario, share)
	d.overtime = max(min(3*share, s.overtime), share/2)
	err := d.run(spec, first)
	d, err = s.pinDown(spec, d, err, time.Since(start))
	s.overtime -= min(max(time.Since(start)-share, 0), d.overtime)
	d.result.Elapsed = time.Since(start)

	var found *fault
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case err == nil:
		d.result.Verdict = Pass
	case errors.As(err, &skipped{}):
		d.result.Verdict, d.result.Note = Skipped, err.Error()
	case errors.As(err, &undecided{}):
		d.result.Verdict, d.result.Note = Inconclusive, err.Error()
		s.closeChild()
	case errors.As(err, &found):
		s.file(d, found)
		s.closeChild()
	default:
		return err
	}
	s.results[spec.scenario] = &d.result
	return nil
}

// pinDown searches again if d met an overlap that a free race may have caused, since the
// line where it had frozen a thread would then mislead. Without a better find, d's stands.
func (s *session) pinDown(spec spec, d *runner, err error, took time.Duration) (*runner, error) {
	const searches = 3
	for range searches {
		if d.scenario != Exclusion || s.config.replay != nil || !d.overlappedInRace(err) {
			break
		}
		s.closeChild()
		if s.openChild() != nil {
			break
		}
		again := s.newRunner(d.scenario, min(d.share/2, 4*took))
		again.overtime = d.share / 2
		againErr := again.run(spec, false)
		if !isOverlap(againErr) {
			break
		}
		if !again.overlappedInRace(againErr) && len(again.trial.walks) > 0 {
			return again, againErr
		}
	}
	return d, err
}

// file records a fault under the scenario whose promise it breaks.
func (s *session) file(d *runner, found *fault) {
	v := &found.Violation
	v.Replay = d.trial.replay.String()
	v.Command = s.call.replayCommand(v.Replay)
	known := s.violations[v.Property] != nil
	if !known {
		s.violations[v.Property] = v
	}
	if v.Property == d.scenario || !known && !s.config.chosen(v.Property) {
		d.result.Verdict, d.result.Violation = Violated, v
		return
	}
	if !known {
		moved := d.result
		moved.Scenario, moved.Verdict, moved.Violation = v.Property, Violated, v
		s.results[v.Property] = &moved
	}
	d.result.Verdict, d.result.Note = Inconclusive, fmt.Sprintf("cut short by the lock's %s violation", v.Property)
	d.result.CutShortBy = v.Property
}

func (s *session) report() Report {
	report := Report{Lock: s.call.name, Seed: s.config.seed}
	for _, scenario := range Scenarios() {
		result := s.results[scenario]
		if result == nil {
			continue
		}
		if v := result.Violation; v != nil {
			result.Excused = s.expected(v)
		} else if result.Verdict != Pass {
			result.Excused = s.config.allowSkips || s.expected(s.violations[result.CutShortBy])
		}
		report.Results = append(report.Results, *result)
	}
	return report
}

// expected reports whether v is a violation that the caller has excused.
func (s *session) expected(v *Violation) bool {
	return v != nil && !v.Crashed && slices.Contains(s.config.expected, v.Property)
}

func (s *session) newRunner(scenario Scenario, share time.Duration) *runner {
	return &runner{
		session:  s,
		scenario: scenario,
		share:    share,
		seeds:    rand.New(rand.NewPCG(s.config.seed, uint64(slices.Index(Scenarios(), scenario)))),
		result:   Result{Scenario: scenario, Technique: Running},
		covered:  map[uintptr]bool{},
		trial:    trial{replay: replay{scenario: scenario}},
	}
}
