package stress

import (
	"errors"
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// firstPatience multiplies the patience for waits made before the lock's speed is known.
const firstPatience = 3

// tryAlone makes sure that each role can use the lock when nobody else does, and finds
// out whether threads can be frozen. A lock that fails here has nothing to torture.
func (d *runner) tryAlone() error {
	steps := []struct {
		what    string
		actor   child.Actor
		command child.Command
	}{
		{"the lock factory", child.Holder, child.Command{Op: child.NewLock}},
		{"Lock on a new lock", child.Holder, lock},
		{"Unlock with no waiter", child.Holder, unlock},
		{"Lock and Unlock on a lock that had been unlocked", child.Contender, lockAndUnlock},
		{"Lock and Unlock on a lock that had been unlocked", child.Bystander, lockAndUnlock},
	}
	for _, step := range steps {
		d.child.Send(step.actor, step.command)
		patience := firstPatience * d.patience()
		done, err := d.await(patience, d.idle(step.actor))
		var crash *fault
		switch err = d.explainExit(err); {
		case errors.As(err, &crash):
			return fmt.Errorf("%s did not return. %s\n%s", step.what, crash.Summary, printable(indent(crash.Output)))
		case err != nil:
			return fmt.Errorf("%s did not return: %w", step.what, err)
		case !done:
			return fmt.Errorf("%s did not return within %v; if it is only slow, raise the patience", step.what, patience)
		}
		d.methods |= d.child.Methods(step.actor)
	}

	idle := d.idle(child.Contender)
	d.noFreeze = d.tracer.Probe(d.child.Thread(child.Contender), func() { d.child.Send(child.Contender, lockAndUnlock) }, idle)
	return d.expectProgressWithin(firstPatience*d.patience(), idle)
}

// calibrate hands the lock to a waiter with nobody frozen, to learn how long that takes
// and whether its waiters sleep.
func (d *runner) calibrate() error {
	if err := d.do(child.Holder, lock); err != nil {
		return err
	}
	d.send(child.Bystander, lockAndUnlock)
	for range 10 {
		if err := d.awaitHeartbeats(); err != nil {
			return err
		}
		if d.sleeps = d.child.Started(child.Bystander) && d.tracer.Asleep(d.child.Thread(child.Bystander)); d.sleeps {
			break
		}
	}
	d.send(child.Holder, unlock)
	return d.expectProgressWithin(firstPatience*d.patience(), d.idle(child.Holder, child.Bystander))
}

// patience is how long a wait must last to count as a stall.
func (s *session) patience() time.Duration { return max(s.config.patience, 4*s.slowest) }
