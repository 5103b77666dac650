// Package explore searches for freezes that make a test body fail.
//
// The body runs over and over in a child process. Each run follows a [Schedule]: the thread that
// makes a given visit to a given site is frozen there until the other goroutines have finished or
// blocked. The operating system could do the same, so whatever then goes wrong is a real fault.
//
//	plan.go         which schedule to try next
//	trace.go        which sites are passed while other goroutines are at work
//	run.go          one run, from start to verdict
//	breakpoints.go  what a run does at each hit
//	freeze.go       how a freeze ends, and what is recorded of it
//	monitor.go      asking the child what its goroutines are doing
//	stall.go        telling a hang from a slow run
//	leak.go         telling a leak from a worker that is meant to stay
//	lockfree.go     finding who waits for a frozen thread
//	minimize.go     cutting a schedule down, and checking that it brings the fault back
package explore

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// Children starts and ends the child processes, one at a time.
type Children interface {
	// Open returns a new child that is ready to run the body.
	Open() (*child.Process, *tracer.Process, error)
	// Close ends a child that may be in any state. It returns an error if the machine has ended it first.
	Close() error
	// Finish ends a sound child, and returns an error if its clean-ups fail.
	Finish() error
}

// Config describes a search.
type Config struct {
	Children Children
	// Body is the first instruction of the body.
	Body               uintptr
	Duration, Patience time.Duration
	Seed               uint64
	// LockFree makes it a fault that a goroutine of the body waits for a frozen one.
	LockFree bool
	// Replay, if not nil, is the only schedule to try.
	Replay *Schedule
}

// A Result is the outcome of a search.
type Result struct {
	Fault *Fault // nil if none was found
	// Skipped is set if the body called Skip.
	Skipped bool
	// NoFreeze says why no thread could be frozen, so that every run was a free one.
	NoFreeze error
	// Runs counts the runs of the search, less those made to confirm a fault. Combined counts those with several freezes.
	Runs, Combined int
	// Elapsed is the time that those runs took, with the start of the child.
	Elapsed time.Duration
	// Reached counts the sites that the body came to, and Tried those where a thread was frozen.
	Reached, Tried int
	// OutOfTime is set if time ran out before every site had had its turn.
	OutOfTime bool
	// Discarded counts the runs that were not judged, because the machine held them up.
	Discarded int
}

// A Kind is a way in which a run can go wrong.
type Kind int

// The kinds of fault.
const (
	Failed  Kind = iota // the body failed its test, or the race detector did
	Crashed             // the process ended
	Hung                // the body did not return
	Leaked              // a goroutine outlived the body, for good
	Waited              // under LockFree, a goroutine waited for the frozen one
)

// A Fault is a run that went wrong, with the evidence.
type Fault struct {
	Kind Kind
	// Exit says how a crashed child ended, and Output is what a crashed or failed one printed.
	Exit, Output string
	// Race is the race detector's report, if there is one.
	Race string
	// Stuck holds the goroutines that did not go on, and Waited how long they were given.
	Stuck  []child.Goroutine
	Waited time.Duration
	// Schedule holds the freezes that took effect, and Stops describes them in the order that they ended.
	Schedule Schedule
	Stops    []Stop
	// The fault came back in Seen of Tries further runs of Schedule.
	Seen, Tries int

	delayed bool // the run outlasted one of the body's timers that it usually does not
}

// A Stop describes one freeze.
type Stop struct {
	Freeze
	// Stack holds the calls of the frozen goroutine that are known, innermost first.
	Stack []tracer.Frame
	// Meanwhile holds lines that others were seen to pass during the freeze, in order.
	Meanwhile []tracer.Frame
	// Others holds the other goroutines at the end of the freeze, if they were Recorded.
	Recorded bool
	Others   []child.Goroutine
}

var errSkipped = errors.New("the body skipped its test")

// An explorer is the state of one search.
type explorer struct {
	Config
	ctx     context.Context
	result  Result
	planner *planner
	process *process // nil between one child and the next

	unentered map[uintptr]bool // functions that the body has not reached
	pace      pace
	stalls    map[string]time.Duration // stuck states that have outlasted the patience, and by how long
	endsAfter map[string]time.Duration // for each place where a leftover goroutine has waited, and then ended
}

// Search runs the body until it finds a fault or the time is over. Call it from a goroutine
// that is locked to its thread. An error means that the body could not be judged.
func Search(ctx context.Context, config Config) (Result, error) {
	e := &explorer{
		Config:    config,
		ctx:       ctx,
		planner:   newPlanner(rand.New(rand.NewPCG(config.Seed, 0))),
		unentered: map[uintptr]bool{},
		stalls:    map[string]time.Duration{},
		endsAfter: map[string]time.Duration{},
	}
	err := e.search()
	if p := e.detach(); p != nil && err == nil && e.result.Fault == nil {
		err = e.Children.Finish()
	} else if p != nil {
		err = cmp.Or(e.Children.Close(), err)
	}
	if errors.Is(err, errSkipped) {
		e.result.Skipped, err = true, nil
	}
	e.result.Reached, e.result.Tried, e.result.OutOfTime = e.planner.progress()
	e.result.OutOfTime = e.result.OutOfTime || e.result.Runs < 2
	return e.result, err
}

func (e *explorer) search() (err error) {
	start := time.Now()
	if err := e.openProcess(); err != nil {
		return err
	}
	// The child repeats whatever the test does before the search, which is not the search's time.
	deadline := time.Now().Add(e.Duration)

	var unreliable *Fault
	var sofar Result
	for turn := 0; turn == 0 || time.Now().Before(deadline); turn++ {
		next, err := e.nextPlan(turn)
		if err != nil {
			return err
		}
		began := time.Now()
		r, err := e.try(next)
		if err != nil {
			return err
		}
		e.count(r, time.Since(start))
		switch {
		case r.fault == nil:
		case e.Replay != nil:
			e.result.Fault, err = e.describe(r.fault)
			return err
		default:
			fault, err := e.minimize(r.fault)
			if err != nil || fault.reliable() || fault.Tries == 0 {
				e.result.Fault = fault
				return err
			}
			// Chance played a part. Look for a schedule that leaves less to it.
			if fault.delayed && fault.Seen == 0 {
				e.result.Discarded++
			} else if unreliable == nil || fault.rate() > unreliable.rate() {
				unreliable, sofar = fault, e.result
			}
		}
		if e.Replay == nil {
			e.planner.learn(r, time.Since(began))
		}
	}
	if unreliable != nil {
		e.result.Runs, e.result.Elapsed = sofar.Runs, sofar.Elapsed
		e.result.Fault, err = e.attribute(unreliable)
	}
	return err
}

func (e *explorer) nextPlan(turn int) (plan, error) {
	switch {
	case e.Replay != nil:
		return plan{Schedule: *e.Replay}, nil
	case turn == 0 || e.result.NoFreeze != nil:
		// With no trap to change its timing, this run shows how the body behaves by itself.
		return plan{}, nil
	case turn == 1:
		return plan{}, e.startDiscovery()
	case turn == 2:
		traced, _ := e.planner.tracedRun()
		return traced, nil
	}
	return e.planner.next(e.pace.holds()), nil
}

// startDiscovery puts a breakpoint on every function. Its sites are looked for only once
// it is entered, so the cost follows what the body reaches and not the size of the program.
func (e *explorer) startDiscovery() error {
	for _, entry := range tracer.Functions() {
		e.unentered[entry] = true
	}
	if e.process == nil {
		return nil
	}
	return e.process.set(tracer.Functions()...)
}

func (e *explorer) count(r *run, elapsed time.Duration) {
	e.result.Runs++
	e.result.Elapsed = elapsed
	if len(r.took().Freezes) > 1 {
		e.result.Combined++
	}
}

// try makes one run, and whatever further runs it takes to judge what that left behind or who waited in it.
func (e *explorer) try(p plan) (*run, error) {
	if p.FirstRun && e.process != nil && e.process.runs > 0 {
		if err := e.closeProcess(); err != nil {
			return nil, err
		}
	}
	r, err := e.run(p)
	switch {
	case err != nil || r.fault != nil:
	case len(r.waiters) > 0:
		err = e.confirmWait(r)
	case len(r.leftovers) > 0:
		err = e.confirmLeak(r)
	}
	if err == nil && r.fault != nil {
		err = e.closeProcess() // Whatever went wrong may have spoiled its state.
	}
	return r, err
}
