package stress

import (
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

const (
	// Most waits end within quickWait, and never trouble the canary.
	quickWait = 2 * time.Millisecond
	// However long one breath of the canary takes, it counts as at most maxCredit. So a stall
	// spans dozens of rounds of the child's scheduler, however busy or paused the machine.
	maxCredit = 20 * time.Millisecond
	// The canary may be silent this long with nobody frozen: the machine may be thrashing.
	maxSilence = 10 * time.Second
)

var breathe = child.Order{Op: child.Breathe}

// await waits for done, and reports false if patience runs out first.
// Only time in which the child's runtime is seen to run counts against the patience.
func (d *director) await(patience time.Duration, done func() bool) (bool, error) {
	waited, err := d.timeWait(patience, done)
	if err != nil || waited >= patience {
		return false, err
	}
	d.slowest = max(d.slowest, waited)
	return true, nil
}

// timeWait is await, but returns the time counted, which is under patience if done came true.
func (d *director) timeWait(patience time.Duration, done func() bool) (time.Duration, error) {
	if d.child.Wait(quickWait, done) {
		return 0, d.checkBoard()
	}
	return d.watch(patience, done)
}

// watch keeps the canary breathing until done, or until its breaths add up to patience.
func (d *director) watch(patience time.Duration, done func() bool) (time.Duration, error) {
	var counted, silence time.Duration
	for last := time.Now(); counted < patience; {
		rested, finished := d.child.Idle(child.Canary), done()
		if rested && !finished {
			d.child.Tell(child.Canary, breathe)
		}
		d.child.Wait(maxCredit/4, func() bool {
			finished = finished || done()
			return finished || d.child.Idle(child.Canary)
		})
		if err := d.tend(); err != nil || finished {
			return counted, err
		}
		now := time.Now()
		silence += min(now.Sub(last), maxCredit)
		last = now
		if d.child.Idle(child.Canary) {
			counted += min(silence, maxCredit)
			silence = 0
		} else if silence > maxSilence || silence > d.config.patience+time.Second && d.anyFrozen() {
			return counted, errRuntimeFroze
		}
	}
	return counted, nil
}

// tend does what must not wait until the end of a long wait.
func (d *director) tend() error {
	for _, w := range d.trial.walks {
		if !w.released {
			if err := w.walker.Tend(); err != nil {
				return err
			}
		}
	}
	if _, exited := d.child.Exit(0); exited {
		return tracer.ErrExited
	}
	return d.checkBoard()
}

// breathe waits for the canary to yield and sleep, twice. By then a thread that was
// only waiting for the scheduler has moved on, and a waiter has aged by over a millisecond.
func (d *director) breathe() error {
	for range 2 {
		start := time.Now()
		if _, err := d.watch(time.Nanosecond, func() bool { return false }); err != nil {
			return err
		}
		d.breath += (min(time.Since(start), maxCredit/4) - d.breath) / 4
	}
	return nil
}

// quieten waits until no thread of the child wants a processor. A thread that sleeps then is
// waiting for the lock, and not for the scheduler. The canary cannot show that, since a busy
// machine may run it and starve another. Spinning waiters are never quiet, hence the limit.
func (d *director) quieten() {
	const limit, look = 100 * time.Millisecond, 200 * time.Microsecond
	// Two looks, since one can miss a thread that wakes another and then sleeps.
	for start, quiet := time.Now(), 0; quiet < 2 && time.Since(start) < limit; {
		d.child.Wait(look, func() bool { return false })
		if quiet++; d.freezer.Busy() {
			quiet = 0
		}
	}
}

// tellCanary has the canary do something other than breathe, and waits for that.
func (d *director) tellCanary(op child.Op) error {
	idle := d.idle(child.Canary)
	if _, err := d.timeWait(forever, idle); err != nil {
		return err
	}
	d.child.Tell(child.Canary, child.Order{Op: op})
	_, err := d.timeWait(forever, idle)
	return err
}

// settle gives each actor time to finish its order or to block in it. Nothing is judged
// by this wait: if it is too short, a probe is merely weaker.
func (d *director) settle(actors ...child.Actor) error {
	const look = 30 * time.Microsecond
	limit := 300 * time.Microsecond // all that a spinning waiter needs to show itself
	if d.sleeps {
		limit = 5 * time.Millisecond
	}
	for _, a := range actors {
		started := func() bool { return d.child.Started(a) }
		// Starting an order rings no bell, so look often before falling back on the long wait.
		for looks := 0; !d.child.Wait(look, d.idle(a)) && !started(); looks++ {
			if looks == 100 {
				if _, err := d.timeWait(forever, started); err != nil {
					return err
				}
			}
		}
		for start := time.Now(); !d.child.Idle(a) && !d.freezer.Asleep(d.child.Thread(a)) && time.Since(start) < limit; {
			d.child.Wait(look, d.idle(a))
		}
	}
	return d.checkBoard()
}
