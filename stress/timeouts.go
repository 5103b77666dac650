package stress

import (
	"errors"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

const (
	// instant is the timeout of a wait that only has to end.
	instant = 200 * time.Microsecond
	// stormTimeout is the length of a timed wait under signals. On a busy machine they come
	// milliseconds apart, and what each cuts off a wait must have time to add up.
	stormTimeout = 200 * time.Millisecond
)

// timeouts checks the methods that may give up. The schedules that freeze nobody go
// first, since a fault that they find would be blamed on whichever line was frozen.
func (d *runner) timeouts() error {
	if r := d.config.replay; r == nil || r.where == "" {
		trials := slices.Concat(d.waitsForHeldLock(child.JudgedTimeout), d.handovers())
		if err := d.runEach(trials); err != nil {
			return err
		}
		// However long those took, leave half of the time for stepping.
		d.start = time.Now().Add(-min(time.Since(d.start), d.share/2))
	}
	return d.interleaveThenRunFreely()
}

func (d *runner) runEach(trials []func() error) error {
	for _, runOne := range trials {
		if err := d.runTrial(0, runOne); err != nil {
			return err
		}
	}
	return nil
}

// waitsForHeldLock returns a trial of waitForHeldLock for each kind of holder, and each kind of waiter that it keeps out.
func (d *runner) waitsForHeldLock(timeout time.Duration) (trials []func() error) {
	for _, holder := range d.modes(child.Holder) {
		for _, waiters := range d.modes(child.Contender) {
			if holder == writing || waiters == writing {
				trials = append(trials, func() error { return d.waitForHeldLock(holder, waiters, timeout) })
			}
		}
	}
	return trials
}

// waitForHeldLock has each method that may give up wait for a lock that stays held, beside a
// Lock, which must not give up. Then the timed ones wait for a lock that comes free.
func (d *runner) waitForHeldLock(holder, waiters mode, timeout time.Duration) error {
	if err := d.do(child.Holder, holder.lock()); err != nil {
		return err
	}
	d.send(child.Bystander2, lockAndUnlock)
	methods := waiters.of(d.child.Methods(child.Contender))
	for i, method := range (methods & boundedMethods).Each() {
		d.result.Probes++
		d.send(contenders[i], goThrough(method, timeout))
	}
	d.result.Probes++
	if err := d.expectBoundedCalls(); err != nil {
		return err
	}
	for i, method := range (methods & timedMethods).Each() {
		d.result.Probes++
		d.send(contenders[i], acquire(method, forever))
	}
	for range 3 {
		if err := d.awaitHeartbeats(); err != nil {
			return err
		}
	}
	return nil
}

// handovers returns a trial for each way in which the lock can come to its holder: by each method,
// at once or from the queue of each kind of holder, or past a waiter that was cancelled.
func (d *runner) handovers() (trials []func() error) {
	for _, method := range d.child.Methods(child.Contender).Each() {
		trials = append(trials, func() error { return d.handOver(nil, method, false) })
		for _, holder := range d.modes(child.Holder) {
			trials = append(trials, func() error { return d.handOver(&holder, method, false) })
			if method.In(contextMethods) {
				trials = append(trials, func() error { return d.handOver(&holder, method, true) })
			}
		}
	}
	return trials
}

// handOver has the contender ask for the lock by method, after the holder if there is one.
// Whoever has the lock from then on, calls that may give up are tried on it.
func (d *runner) handOver(holder *mode, method child.Method, cancelled bool) error {
	d.trial.thorough = true
	d.result.Probes++
	if holder != nil {
		if err := d.do(child.Holder, holder.lock()); err != nil {
			return err
		}
	}
	call := acquire(method, forever)
	if cancelled {
		call = acquireUntilCancelled(method)
	}
	err := d.begin(child.Contender, call)
	switch {
	case err == nil && cancelled:
		err = d.cancel(child.Contender)
	case err == nil && holder != nil && !method.In(tryMethods):
		// At once: a try in between could repair the state that the handover leaves.
		err = d.do(child.Holder, unlock)
	}
	if err != nil {
		return err
	}
	return d.finish(true)
}

// boundedCalls returns the actors that are in a call which must end by itself, and the longest of their timeouts.
func (d *runner) boundedCalls() (actors []child.Actor, longest time.Duration) {
	for _, a := range d.busy() {
		switch command := d.child.LastCommand(a); {
		case command.Op != child.Acquire && command.Op != child.LockAndUnlock:
		case command.Method.In(tryMethods) || d.trial.cancelled&(1<<a) != 0:
			actors = append(actors, a)
		case command.Method.In(timedMethods) && command.Timeout < forever:
			actors, longest = append(actors, a), max(longest, command.Timeout)
		}
	}
	return actors, longest
}

// expectBoundedCalls waits, while the lock stays held, for each call that must end by itself.
func (d *runner) expectBoundedCalls() error {
	actors, longest := d.boundedCalls()
	if len(actors) == 0 {
		return nil
	}
	patience := longest + 2*d.patience()
	err := d.expect(d.timingProperty(), patience, d.idle(actors...), "The lock stayed held, and a call that must give up did not return")
	// Those that rightly wait would only distract.
	if found := (*fault)(nil); errors.As(err, &found) && len(found.Stuck) > 0 {
		found.Stuck = slices.DeleteFunc(found.Stuck, func(t Thread) bool {
			return !slices.ContainsFunc(actors, func(a child.Actor) bool { return a.String() == t.Role })
		})
	}
	return err
}

// expectCallsToGiveUp checks, while the lock stays held, that the bounded calls under way return, and then that new ones do.
func (d *runner) expectCallsToGiveUp() error {
	if err := d.expectBoundedCalls(); err != nil {
		return err
	}
	// These two are the least likely to be busy, and may have different sides of the lock.
	for _, a := range []child.Actor{child.Bystander2, child.Contender3} {
		methods := d.child.Methods(a) & boundedMethods
		if a == child.Contender3 {
			methods &^= d.child.Methods(child.Bystander2)
		}
		if !d.trial.thorough && !d.trial.oneIn(8) {
			methods &= tryMethods // Each timed wait takes as long as a whole trial.
		}
		for _, method := range methods.Each() {
			if !d.child.Idle(a) || d.child.Holds(a) {
				break
			}
			d.send(a, goThrough(method, instant))
			if err := d.expectBoundedCalls(); err != nil {
				return err
			}
		}
	}
	return nil
}

// signals repeats the checks that need no freezing while every actor is being interrupted.
func (d *runner) signals() error {
	stop := d.interruptActors()
	trials := d.waitsForHeldLock(stormTimeout)
	d.minTrials = len(trials)
	err := d.repeat(d.share/2, nil, func() error { return trials[d.trials%len(trials)]() })
	if err == nil {
		err = d.runFreely()
	}
	interruptions := len(stop())
	if err == nil && interruptions == 0 {
		return skipped{errors.New("no thread could be interrupted")}
	}
	d.remark("%d interruptions", interruptions)
	return err
}
