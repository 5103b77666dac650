package stress

import (
	"errors"
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/internal/freeze"
	"github.com/threadcritical/threadcritical/internal/stage"
)

// firstPatience multiplies the patience for waits made before the lock's speed is known.
const firstPatience = 3

// tryAlone makes sure that each role can use the lock when nobody else does, and finds
// out whether threads can be frozen. A lock that fails here has nothing to torture.
func (d *director) tryAlone() error {
	steps := []struct {
		what  string
		actor stage.Actor
		order stage.Order
	}{
		{"the lock factory", stage.Holder, stage.Order{Op: stage.NewLock}},
		{"Lock on a new lock", stage.Holder, lock},
		{"Unlock with no waiter", stage.Holder, unlock},
		{"Lock and Unlock on a lock that had been unlocked", stage.Contender, pass},
		{"Lock and Unlock on a lock that had been unlocked", stage.Bystander, pass},
	}
	for _, step := range steps {
		d.child.Tell(step.actor, step.order)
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

	walker, err := d.freezer.Walk(d.child.Thread(stage.Contender), freeze.WalkOptions{})
	if err != nil {
		d.noFreeze = err
		return nil
	}
	return walker.Release()
}

// calibrate hands the lock to a waiter with nobody frozen, to learn how long that takes
// and whether its waiters sleep.
func (d *director) calibrate() error {
	if err := d.do(stage.Holder, lock); err != nil {
		return err
	}
	d.child.Tell(stage.Bystander, pass)
	for range 10 {
		if err := d.breathe(); err != nil {
			return err
		}
		if d.sleeps = d.child.Started(stage.Bystander) && d.freezer.Asleep(d.child.Thread(stage.Bystander)); d.sleeps {
			break
		}
	}
	d.child.Tell(stage.Holder, unlock)
	return d.expectProgressWithin(firstPatience*d.patience(), d.idle(stage.Holder, stage.Bystander))
}

// patience is how long a wait must last to count as a stall.
func (s *session) patience() time.Duration { return max(s.config.patience, 4*s.slowest) }
