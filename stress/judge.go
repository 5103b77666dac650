package stress

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A fault is a violation on its way up to the session.
type fault struct {
	Violation
	replay           replay // not yet known to work
	probes           int    // how many the scenario had made
	trials           int    // how many it had run
	freeRunning      bool   // it was met with no schedule
	overlappedInRace bool   // it is an overlap that may owe nothing to the frozen thread
}

func (f *fault) Error() string { return f.Summary }

// fault describes a violation, with the places where this trial froze threads.
func (d *runner) fault(property Scenario, format string, args ...any) *fault {
	f := &fault{replay: d.trial.replay, probes: d.result.Probes, trials: d.trials, freeRunning: d.trial.freeRunning}
	f.Property, f.Summary = property, fmt.Sprintf(format, args...)
	// The summary of a suspend scenario says all that was done.
	if len(d.trial.steps) <= maxSteps && !f.freeRunning && !property.optional() {
		f.Steps = d.trial.steps
	}
	for _, w := range d.trial.walks {
		if w.probed == nil {
			continue
		}
		stack := d.tracer.Stack(*w.probed)
		if stack == nil {
			stack = w.sleepStack
		}
		thread := describeThread(w.actor, w.call, stack)
		thread.Asleep = w.probed.State == tracer.Asleep
		f.Frozen = append(f.Frozen, thread)
	}
	return f
}

func describeThread(a child.Actor, call string, stack []tracer.Frame) Thread {
	thread := Thread{Role: a.String(), Call: call}
	if culprit, ok := tracer.Culprit(stack); ok {
		thread.At = Frame(culprit)
	}
	for _, frame := range stack {
		thread.Stack = append(thread.Stack, Frame(frame))
	}
	return thread
}

// checkActors reports the faults that the actors notice for themselves, and the end of the context.
func (d *runner) checkActors() error {
	if writers, readers := d.child.Overlap(); writers != nil {
		return d.overlap(writers, readers)
	}
	if d.child.Panic() != "" {
		return tracer.ErrExited
	}
	for _, a := range child.LockUsers {
		if method := d.child.Early(a); method != 0 {
			return d.fault(d.timingProperty(), "%v gave up well before its time was up.", method)
		}
	}
	return d.ctx.Err()
}

func (d *runner) overlap(writers, readers []child.Actor) (f *fault) {
	property := Exclusion
	if d.scenario == Reentrancy && d.faults[Exclusion] == nil {
		property = Reentrancy
	}
	if len(writers) > 1 {
		f = d.fault(property, "The %v and the %v held the lock at the same time.", writers[0], writers[1])
	} else {
		f = d.fault(property, "The %v held the lock for writing while the %v held it for reading.", writers[0], readers[0])
	}
	f.overlappedInRace = d.trial.raced && len(d.trial.walks) > 0
	return f
}

// checkRaces reports what the race detector has found, as a violation of exclusion. Once one
// of those is known it is silent, since a race does not keep other scenarios from their work.
func (d *runner) checkRaces() error {
	if d.faults[Exclusion] != nil {
		return nil
	}
	report := d.child.Race()
	if report == "" {
		return nil
	}
	f := d.fault(Exclusion, "The race detector found a data race in the lock.")
	if strings.Contains(report, "useGuardedData") {
		f.Summary = "The race detector found a data race on what the lock guards: an Unlock does not happen before the next Lock."
	}
	// The race may date from before this trial, so its schedule would mislead.
	f.Race, f.Output, f.Frozen, f.Steps, f.freeRunning = true, report, nil, nil, false
	return f
}

func (d *runner) timingProperty() Scenario {
	if d.scenario == Signals && d.faults[Timeouts] == nil {
		return Signals
	}
	return Timeouts
}

// explainExit turns a panic, or the death of the child, into a violation, unless the machine is to blame.
func (d *runner) explainExit(err error) error {
	var found *fault
	if err == nil || errors.As(err, &found) || errors.As(err, &skipped{}) || errors.As(err, &undecided{}) || d.ctx.Err() != nil {
		return err
	}
	summary, output := "The lock panicked.", d.child.Output()+d.child.Panic()
	if d.child.Panic() == "" {
		// A dying child fails whatever was asked of it, in many ways.
		how, exited := d.child.Exit(2 * time.Second)
		if !exited {
			return undecided{fmt.Errorf("a thread could not be controlled: %w", err)}
		}
		if err := machineFailure(d.child, how); err != nil {
			return err
		}
		summary, output = fmt.Sprintf("The lock ended the process (%s).", how), d.child.Output()
	}
	property := d.scenario
	// A lock that lets two threads in corrupts itself. That is no new fault, but a crash must still fail the test.
	if known := d.faults[Exclusion]; known != nil && !known.Race && !d.expected(&known.Violation) {
		property = Exclusion
	}
	found = d.fault(property, "%s", summary)
	found.Crashed, found.Output = true, output
	return found
}

// expectProgress waits for something that needs only the running threads.
// No frozen thread can be resumed to prove such a stall, so it gets twice the patience.
func (d *runner) expectProgress(done func() bool) error {
	return d.expectProgressWithin(2*d.patience(), done)
}

func (d *runner) expectProgressWithin(patience time.Duration, done func() bool) error {
	return d.expect(LostWake, patience, done, "No thread was frozen any longer and none held the lock, yet none got any further")
}

// expect waits for done, and blames property if it does not come.
func (d *runner) expect(property Scenario, patience time.Duration, done func() bool, complaint string) error {
	if d.faults[property] != nil {
		patience /= 10 // The violation is known already, so another stall only ends this scenario.
	}
	ok, err := d.await(patience, done)
	if ok || err != nil {
		return err
	}
	stuck := d.busy()
	if err := d.dumpStacks(); err != nil {
		return err
	}
	return d.stall(property, stuck, "%s in %v.", complaint, patience.Round(time.Millisecond))
}

// stall describes a violation in which the given actors were stuck at the last dump.
func (d *runner) stall(property Scenario, stuck []child.Actor, format string, args ...any) *fault {
	f := d.fault(property, format, args...)
	for _, a := range stuck {
		f.Stuck = append(f.Stuck, describeThread(a, d.callName(a, d.child.LastCommand(a)), d.child.Stack(a)))
	}
	return f
}

// dumpStacks records where every actor is, and resumes those that are frozen. A dump stops
// the world, which waits for them. So it is asked for first, and the others cannot move on.
func (d *runner) dumpStacks() error {
	const limit = 2 * time.Second // A report can do without stacks.
	monitorIdle := d.idle(child.Monitor)
	if d.child.Wait(limit, monitorIdle) {
		d.child.Send(child.Monitor, child.Command{Op: child.DumpStacks})
		d.child.Wait(30*time.Millisecond, monitorIdle)
	}
	err := d.releaseAll()
	d.child.Wait(limit, monitorIdle)
	return err
}

// judge waits for something that the frozen threads must not be able to prevent.
// It is a violation only if the wait stalls, and then ends promptly once they are resumed.
func (d *runner) judge(property Scenario, complaint string, actors ...child.Actor) error {
	patience, start, done := d.patience(), time.Now(), d.idle(actors...)
	doubtful := slices.ContainsFunc(d.trial.walks, func(w *walk) bool { return w.doubtful })
	if doubtful {
		patience /= 4
	}
	if ok, err := d.await(patience, done); ok || err != nil {
		d.result.Slowest = max(d.result.Slowest, time.Since(start))
		return err
	}
	if doubtful {
		// The sleeper may have been waiting only for the scheduler, and have gone on to take
		// the lock inside the runtime. A frozen holder proves nothing, so look again with care.
		d.careful = true
		return errRepeat
	}

	stuck := slices.DeleteFunc(d.busy(), d.isFrozen)
	if err := d.dumpStacks(); err != nil {
		return err
	}
	found := d.stall(property, stuck, "%s for %v, until the frozen thread was resumed.", complaint, patience.Round(time.Millisecond))
	resumed, err := d.timeWait(patience/4, func() bool {
		// A resumed waiter may be next in line, and must not keep the lock.
		for _, a := range child.LockUsers {
			if d.child.Idle(a) && d.child.Holds(a) && !slices.Contains(actors, a) {
				d.send(a, unlock)
			}
		}
		return done()
	})
	if err != nil {
		return err
	}
	if resumed < patience/4 {
		return found
	}
	// Resuming did not help. The lock is slow, or finish will find it deadlocked.
	if err := d.finish(false); err != nil {
		return err
	}
	d.slowest = max(d.slowest, patience)
	if d.blamedSlowness {
		return errAbandoned
	}
	d.blamedSlowness = true
	d.remark("a stall of %v was put down to slowness, since resuming did not end it at once", patience.Round(time.Millisecond))
	return errRepeat
}

// maxTolerated is how often the patience of tolerate is quartered.
const maxTolerated = 3

// tolerate waits for something that another scenario judges, and abandons the trial if it stalls.
// One stall may be the machine; a lock that keeps stalling is given less and less time.
func (d *runner) tolerate(actors ...child.Actor) error {
	patience := d.patience() / 10 >> (2 * min(d.tolerated, maxTolerated))
	waited, err := d.timeWait(patience, d.idle(actors...))
	if err == nil && waited >= patience {
		if d.tolerated++; d.tolerated <= maxTolerated {
			d.start = d.start.Add(waited) // That was not time spent probing.
		}
		return errAbandoned
	}
	return err
}
