package stress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// A session runs the scenarios on one lock. It keeps one child until a violation leaves that unusable.
type session struct {
	supervisor

	// What has been learnt of the lock and the machine.
	calibrated    bool
	methods       child.Method  // the methods that any side of the lock has
	unexercised   []string      // and those that look like locking, but are never called
	sleeps        bool          // the lock's waiters have been seen to sleep
	readersShare  bool          // every actor can hold the lock for reading at once
	slowest       time.Duration // the longest wait that ended by itself
	heartbeatTime time.Duration // a moving average of what one heartbeat takes
	noFreeze      error         // why threads cannot be frozen, or nil
	noChild       error         // why there can be no child, or nil

	planned []Scenario
	// weights is the sum of the weights of the scenarios that share the duration.
	weights int
	// open holds the scenarios whose results will still be read, and so can take over a fault that another finds.
	open     []Scenario
	overtime time.Duration // time beyond the duration that the remaining scenarios may use
	results  map[Scenario]*Result
	faults   map[Scenario]*fault // by property
	note     string
}

func newSession(ctx context.Context, c call, config *config) *session {
	return &session{
		supervisor: supervisor{ctx: ctx, call: c, config: config},
		overtime:   config.duration * 3 / 4,
		results:    map[Scenario]*Result{},
		faults:     map[Scenario]*fault{},
	}
}

// A scenario ends early with one of these errors, a *fault, or an error that ends the session.
type (
	skipped   struct{ error }
	undecided struct{ error }
)

// runSession prepares a session, has schedule run the scenarios that it wants, and ends the session.
// Only the scenarios that selected accepts share the duration.
func runSession(ctx context.Context, c call, options []Option, selected func(Scenario) bool, schedule func(s *session, run func(Scenario) error) error) (Report, error) {
	config, err := configure(c, options)
	if err != nil {
		return Report{}, fmt.Errorf("stress: %w", err)
	}
	s, thread := newSession(ctx, c, config), newTracerThread()
	defer thread.close()
	if err = thread.do(func() error { return s.prepare(selected) }); err == nil {
		err = schedule(s, func(scenario Scenario) error {
			return thread.do(func() error { return s.runScenario(scenario) })
		})
	}
	if err = thread.do(func() error { return s.end(err) }); err != nil {
		err = fmt.Errorf("stress: %w", cmp.Or(context.Cause(ctx), err))
	}
	return s.report(), err
}

func everyScenario(Scenario) bool { return true }

// prepare starts the child, tries the lock out, and decides which scenarios to run.
func (s *session) prepare(selected func(Scenario) bool) error {
	err := s.openChild()
	if errors.Is(err, errors.ErrUnsupported) {
		s.noChild, err = err, nil
	} else if err == nil {
		err = s.newRunner(LostWake, 0).tryAlone()
		s.unexercised = s.child.Unexercised()
	}
	if err != nil {
		return err
	}
	for _, scenario := range Scenarios() {
		if !s.config.chosen(scenario) || s.config.only == nil && s.noChild == nil && s.irrelevant(scenario) != nil {
			continue
		}
		s.planned = append(s.planned, scenario)
		if selected(scenario) {
			s.open = append(s.open, scenario)
			s.weights += scenario.spec().weight
		}
	}
	if len(s.planned) == 0 {
		return errors.New("the options leave no scenario that applies to this lock")
	}
	return nil
}

// end ends the child, and returns err, which is what ended the session early.
func (s *session) end(err error) error {
	if err != nil || len(s.faults) > 0 {
		s.closeChild()
	} else if cleanUpErr := s.finishChild(); cleanUpErr != nil {
		s.note = cleanUpErr.Error()
	}
	return err
}

// irrelevant says why a scenario has nothing to check on this lock, or returns nil.
func (s *session) irrelevant(scenario Scenario) error {
	switch {
	case scenario == Timeouts && s.methods&boundedMethods == 0:
		return errors.New("the lock has no TryLock, TryLockFor or LockContext")
	case scenario == Reentrancy && !s.config.reentrant:
		return errors.New("the lock is not declared reentrant")
	}
	return nil
}

// runScenario gives scenario its result. An error ends the session.
func (s *session) runScenario(scenario Scenario) error {
	s.config.progress(scenario)
	if s.noChild != nil {
		s.results[scenario] = &Result{Scenario: scenario, Verdict: Skipped, Excused: true, Note: s.noChild.Error()}
		return nil
	}
	if s.results[scenario] != nil {
		return nil // An earlier scenario found this one's violation.
	}
	if err := s.openChild(); err != nil {
		return err
	}
	start, share := time.Now(), scenario.spec().share(s.config.duration, s.weights)
	d := s.newRunner(scenario, share)
	d.overtime = max(min(3*share, s.overtime), share/2)
	err := d.run()
	s.overtime -= min(max(time.Since(start)-share, 0), d.overtime)

	var found *fault
	var skip skipped
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case err == nil:
		d.result.Verdict = Pass
	case errors.As(err, &skip):
		// A system that can never run the scenario is not misconfigured, so that fails nothing.
		d.result.Verdict, d.result.Note, d.result.Excused = Skipped, err.Error(), errors.Is(skip.error, errors.ErrUnsupported)
	case errors.As(err, &undecided{}):
		d.result.Verdict, d.result.Note = Inconclusive, err.Error()
		s.closeChild()
	case errors.As(err, &found):
		s.closeChild()
		s.file(d, found)
	default:
		return err
	}
	d.result.Elapsed = time.Since(start)
	s.results[scenario] = &d.result
	return nil
}

// file records a fault under the scenario whose promise it breaks or, if that one's result
// will not be read, under the one that found it.
func (s *session) file(d *runner, found *fault) {
	property := found.Property
	known := s.faults[property] != nil
	if !known || property == d.scenario {
		found = s.findCause(found)
	}
	if !known {
		s.faults[property] = found
	}
	if property == d.scenario || !known && !slices.Contains(s.open, property) {
		d.result.Verdict, d.result.Violation = Violated, &found.Violation
		return
	}
	if !known {
		moved := d.result
		moved.Scenario, moved.Verdict, moved.Violation = property, Violated, &found.Violation
		s.results[property] = &moved
	}
	d.result.Verdict, d.result.Note = Inconclusive, fmt.Sprintf("cut short by the lock's %s violation", property)
	d.result.CutShortBy = property
}

// result returns the result of a scenario that has one, with the caller's excuses applied.
func (s *session) result(scenario Scenario) Result {
	result := *s.results[scenario]
	if v := result.Violation; v != nil {
		result.Excused = s.expected(v)
	} else if result.Verdict != Pass {
		cause := s.faults[result.CutShortBy]
		result.Excused = result.Excused || s.config.allowSkips || cause != nil && s.expected(&cause.Violation)
	}
	return result
}

func (s *session) report() Report {
	report := Report{Lock: s.call.name, Seed: s.config.seed, Unexercised: s.unexercised, Note: s.note}
	for _, scenario := range Scenarios() {
		if s.results[scenario] != nil {
			report.Results = append(report.Results, s.result(scenario))
		} else if s.config.unclaimed(scenario) {
			report.Unclaimed = append(report.Unclaimed, scenario)
		}
	}
	return report
}

// expected reports whether v is a violation that the caller has excused.
func (s *session) expected(v *Violation) bool {
	return !v.Crashed && slices.Contains(s.config.expected, v.Property)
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
