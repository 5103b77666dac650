package stress

import (
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// Sets of methods, for writers and readers alike.
const (
	plainMethods   = child.Lock | child.RLock
	tryMethods     = child.TryLock | child.TryRLock
	contextMethods = child.LockContext | child.RLockContext
	timedMethods   = child.TryLockFor | child.TryRLockFor | contextMethods
	waitingMethods = plainMethods | timedMethods
	boundedMethods = tryMethods | timedMethods
	allMethods     = plainMethods | boundedMethods
)

// forever is the timeout of a timed method that is not meant to give up.
const forever = time.Hour

var (
	lock          = acquire(child.Lock, 0)
	unlock        = child.Command{Op: child.Unlock} // or RUnlock, for a reader
	lockAndUnlock = goThrough(child.Lock, 0)
)

func acquire(method child.Method, timeout time.Duration) child.Command {
	return child.Command{Op: child.Acquire, Method: method, Timeout: timeout}
}

// acquireUntilCancelled is a wait by a context method that only [runner.cancel] ends.
func acquireUntilCancelled(method child.Method) child.Command {
	return child.Command{Op: child.Acquire, Method: method, Timeout: forever, Cancellable: true}
}

// goThrough takes the lock and releases it at once.
func goThrough(method child.Method, timeout time.Duration) child.Command {
	return child.Command{Op: child.LockAndUnlock, Method: method, Timeout: timeout}
}

// anyMethod picks one of a's methods in set that takes the lock in mode m. If there is none it returns Lock or RLock.
func (d *runner) anyMethod(a child.Actor, m mode, set child.Method) child.Method {
	if methods := (d.child.Methods(a) & m.of(set)).Each(); len(methods) > 0 {
		return pick(d.trial, methods...)
	}
	return m.of(plainMethods)
}

// send gives a command to an actor that uses the lock, and notes it for the report.
func (d *runner) send(a child.Actor, command child.Command) {
	switch command.Op {
	case child.Loop:
		d.trial.freeRunning = true
	case child.LockAndUnlock:
		d.noteStep("the %v calls %s, and unlocks at once", a, d.callName(a, command))
	case child.Reenter:
		d.noteStep("the %v calls %s again, and Unlock", a, d.callName(a, command))
	case child.Acquire, child.Retry, child.Unlock:
		d.noteStep("the %v calls %s", a, d.callName(a, command))
	}
	d.trial.cancelled &^= 1 << a
	d.child.Send(a, command)
}

// do sends a command that nothing should block, and waits until it is done.
func (d *runner) do(a child.Actor, command child.Command) error {
	d.send(a, command)
	return d.expectProgress(d.idle(a))
}

// begin sends a command, and waits until it is done or has had time to block.
func (d *runner) begin(a child.Actor, command child.Command) error {
	d.send(a, command)
	return d.settle(a)
}

// cancel cancels the context of a's wait, which must have started, and lets whatever watches that context run.
func (d *runner) cancel(a child.Actor) error {
	d.noteStep("the %v's context is cancelled", a)
	d.trial.cancelled |= 1 << a
	if err := d.askMonitor(child.Command{Op: child.Cancel, Target: a}); err != nil {
		return err
	}
	return d.awaitHeartbeats()
}

// maxSteps is the longest list of steps that helps a reader.
const maxSteps = 30

func (d *runner) noteStep(format string, args ...any) {
	if len(d.trial.steps) <= maxSteps {
		d.trial.steps = append(d.trial.steps, fmt.Sprintf(format, args...))
	}
}

// callName names what a runs for its latest or next command.
func (d *runner) callName(a child.Actor, command child.Command) string {
	switch {
	case command.Op == child.NewLock:
		return "the lock factory"
	case command.Op == child.Loop:
		return "a loop of locking and unlocking"
	case command.Op != child.Unlock:
		return command.Method.String()
	case d.child.Reading(a):
		return "RUnlock"
	}
	return "Unlock"
}
