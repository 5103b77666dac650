package stress

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A fault is a violation on its way up to the session.
type fault struct{ Violation }

func (f *fault) Error() string { return f.Summary }

// fault describes a violation, with the places where this trial froze threads.
func (d *runner) fault(property Scenario, format string, args ...any) *fault {
	f := &fault{Violation{Property: property, Summary: fmt.Sprintf(format, args...)}}
	for _, w := range d.trial.walks {
		if w.probed == nil {
			continue
		}
		stack := d.tracer.Stack(*w.probed)
		if stack == nil {
			stack = w.sleepStack
		}
		thread := describeThread(w.actor, w.command, stack)
		thread.Asleep = w.probed.State == tracer.Asleep
		f.Frozen = append(f.Frozen, thread)
	}
	return f
}

func describeThread(a child.Actor, command child.Command, stack []tracer.Frame) Thread {
	thread := Thread{Role: a.String(), Call: callName(command)}
	if culprit, ok := tracer.Culprit(stack); ok {
		thread.At = Frame(culprit)
	}
	for _, frame := range stack {
		thread.Stack = append(thread.Stack, Frame(frame))
	}
	return thread
}

func callName(command child.Command) string {
	switch command.Op {
	case child.NewLock:
		return "the lock factory"
	case child.Unlock:
		return "Unlock"
	case child.Loop:
		return "a loop of locking and unlocking"
	}
	return command.Method.String()
}

// checkActors reports the faults that the actors notice for themselves, and the end of the context.
func (d *runner) checkActors() error {
	if together := d.child.Overlap(); together != nil {
		property := Exclusion
		if d.scenario == Reentrancy && d.violations[Exclusion] == nil {
			property = Reentrancy
		}
		return d.fault(property, "The %v and the %v held the lock at the same time.", together[0], together[1])
	}
	for _, a := range child.LockUsers {
		if method := d.child.Early(a); method != 0 {
			return d.fault(d.timingProperty(), "%v gave up well before its time was up.", method)
		}
	}
	return d.ctx.Err()
}

func isOverlap(err error) bool {
	var found *fault
	return errors.As(err, &found) && found.Property == Exclusion && !found.Crashed
}

// overlappedInRace reports whether err is an overlap that may owe nothing to the thread that was frozen.
func (d *runner) overlappedInRace(err error) bool {
	return isOverlap(err) && d.trial.raced && len(d.trial.walks) > 0
}

func (d *runner) timingProperty() Scenario {
	if d.scenario == Signals && d.violations[Timeouts] == nil {
		return Signals
	}
	return Timeouts
}

// explainExit turns the death of the child into a violation.
func (d *runner) explainExit(err error) error {
	var found *fault
	if err == nil || errors.As(err, &found) || errors.As(err, &skipped{}) || errors.As(err, &undecided{}) || d.ctx.Err() != nil {
		return err
	}
	// A dying child fails whatever was asked of it, in many ways.
	how, exited := d.child.Exit(2 * time.Second)
	if !exited {
		return undecided{fmt.Errorf("a thread could not be controlled: %w", err)}
	}
	property := d.scenario
	// A lock that lets two threads in corrupts itself. That is no new fault, but a crash must still fail the test.
	if known := d.violations[Exclusion]; known != nil && !d.expected(known) {
		property = Exclusion
	}
	found = d.fault(property, "The lock panicked or ended the process (%s).", how)
	found.Crashed, found.Output = true, d.child.Output()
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
	if d.violations[property] != nil {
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
		f.Stuck = append(f.Stuck, describeThread(a, d.child.LastCommand(a), d.child.Stack(a)))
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
				d.child.Send(a, unlock)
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
