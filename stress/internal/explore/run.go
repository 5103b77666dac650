package explore

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A run is one call of the body.
type run struct {
	plan
	e *explorer
	*process
	start time.Time

	pending  []Freeze         // not yet reached
	tracing  map[uintptr]bool // sites whose next visit is to be recorded
	events   []event
	visits   map[uintptr]int  // to the sites that are traced or have a pending freeze
	taken    []*stop          // in the order that they took effect
	frozen   []*stop          // in effect
	stops    []*stop          // over, in the order that they ended
	watching map[uintptr]bool // sites that are to trap once
	advanced bool             // a breakpoint that traps only once has been passed
	stirred  bool             // a watched site has been passed, or a timer set
	timers   []time.Duration  // that have been set
	shielded bool             // the monitor is at work that a freeze would hold up

	fault     *Fault
	leftovers []child.Goroutine // that outlived the body
	waiters   []child.Goroutine // that seemed to wait for the frozen thread
}

// A stop is a freeze that has taken effect.
type stop struct {
	Freeze
	hit        tracer.Hit
	held       bool              // it has had its Hold
	overlapped bool              // another thread was frozen at the same time
	passed     []uintptr         // watched sites that others passed meanwhile
	goroutines []child.Goroutine // at its end, if they were recorded
}

func (e *explorer) newRun(p plan) *run {
	return &run{plan: p, e: e, process: e.process, start: time.Now(), pending: slices.Clone(p.Freezes), visits: map[uintptr]int{}}
}

// run calls the body once. A fault of the body is not an error.
func (e *explorer) run(p plan) (*run, error) {
	if err := e.openProcess(); err != nil {
		return nil, err
	}
	r := e.newRun(p)
	r.FirstRun = r.runs == 0
	return r, r.conclude(r.play())
}

// conclude turns the end of the child into r's fault, and completes the fault's evidence.
func (r *run) conclude(err error) error {
	for len(r.frozen) > 0 {
		_ = r.resume(r.frozen[0]) // The run has ended in an error already.
	}
	switch {
	case errors.Is(err, tracer.ErrExited):
		r.fault = &Fault{Kind: Crashed}
		r.Exit(child.MaxSilence) // Its threads are gone, but it may not have been waited for yet.
	case errors.Is(err, errUnresponsive) && r.e.pace.known():
		r.e.result.Discarded++
		r.leftovers, r.waiters = nil, nil
		return r.e.closeProcess()
	case err != nil:
		return err
	}
	if r.fault == nil {
		return nil
	}
	r.fault.Schedule, r.fault.Stops = r.took(), r.describeStops()
	if r.fault.Kind == Crashed || r.fault.Kind == Failed {
		r.fault.delayed = r.e.pace.outlastedTimer(time.Since(r.start))
		r.fault.Race = r.Race()
		// A test's messages are printed when it ends.
		err = r.e.closeProcess()
		r.fault.Exit, _ = r.Exit(0)
		r.fault.Output = r.Output()
		return err
	}
	return nil
}

// took returns the part of the schedule that has taken effect.
func (r *run) took() Schedule {
	missed := func(f Freeze) bool { return !slices.ContainsFunc(r.taken, func(s *stop) bool { return s.Freeze == f }) }
	return Schedule{slices.DeleteFunc(slices.Clone(r.Freezes), missed), r.FirstRun}
}

func (r *run) play() error {
	pcs := slices.AppendSeq(r.e.planner.sought, maps.Keys(timerFunctions))
	r.e.planner.sought = nil
	for _, f := range r.pending {
		pcs = append(pcs, f.PC)
	}
	if len(r.trace) > 0 {
		r.tracing, pcs = map[uintptr]bool{}, append(pcs, r.trace...)
		for _, pc := range r.trace {
			r.tracing[pc] = true
		}
	}
	err := r.set(pcs...)
	if err == nil && r.watchEarly {
		err = r.startWatching(r.watch)
	}
	if err != nil {
		return err
	}
	if err := r.awaitAnswer(); err != nil {
		return err
	}
	r.runs++
	r.StartBody()
	for over := false; r.fault == nil; {
		var err error
		switch {
		case len(r.frozen) > 0:
			over, err = false, r.endFreeze()
		case !r.BodyReturned():
			err = r.awaitReturn()
		case !over:
			over, err = true, r.awaitLeftovers()
		default:
			return r.finish()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) finish() error {
	if err := errors.Join(r.stopCounting(), r.stopWatching()); err != nil {
		return err
	}
	r.e.pace.record(time.Since(r.start), r.plan)
	if err := r.ask(child.EndBody); err != nil {
		return err
	}
	r.last = r.Census()
	switch {
	case r.last.Failed:
		r.fault = &Fault{Kind: Failed}
	case r.last.Skipped && r.e.result.Runs == 0:
		return errSkipped
	}
	return r.checkCrowd(r.last)
}

// mostGoroutines is the most that a body may start. Above it, a run is too slow and too varied to search.
const mostGoroutines = 2000

func (r *run) checkCrowd(c child.Census) error {
	// Only the first run tells: a freeze can prolong a loop that starts goroutines.
	if c.Started >= mostGoroutines && r.e.result.Runs == 0 {
		return fmt.Errorf("the body started %d or more goroutines; a race needs only a few, so give it a smaller case", mostGoroutines)
	}
	return nil
}
