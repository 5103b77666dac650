package stress

import (
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// Most waits end within quickWait, and need no heartbeat.
const quickWait = 2 * time.Millisecond

var heartbeat = child.Command{Op: child.Heartbeat}

// await waits for done, and reports false if patience runs out first.
// Only time in which the child's runtime is seen to run counts against the patience.
func (d *runner) await(patience time.Duration, done func() bool) (bool, error) {
	waited, err := d.timeWait(patience, done)
	if err != nil || waited >= patience {
		return false, err
	}
	d.slowest = max(d.slowest, waited)
	return true, nil
}

// timeWait waits like await, and returns the time counted. That is under patience if done came true.
func (d *runner) timeWait(patience time.Duration, done func() bool) (time.Duration, error) {
	if d.child.Wait(quickWait, done) {
		return 0, d.checkActors()
	}
	return d.watch(patience, done)
}

// watch asks the monitor for heartbeats until done, or until their times add up to patience.
func (d *runner) watch(patience time.Duration, done func() bool) (time.Duration, error) {
	var counted, silence time.Duration
	for last := time.Now(); counted < patience; {
		beatDone, finished := d.child.Idle(child.Monitor), done()
		if beatDone && !finished {
			d.child.Send(child.Monitor, heartbeat)
		}
		d.child.Wait(child.MaxBeat/4, func() bool {
			finished = finished || done()
			return finished || d.child.Idle(child.Monitor)
		})
		if err := d.poll(); err != nil || finished {
			return counted, err
		}
		now := time.Now()
		silence += min(now.Sub(last), child.MaxBeat)
		last = now
		if d.child.Idle(child.Monitor) {
			counted += min(silence, child.MaxBeat)
			silence = 0
		} else if silence > child.MaxSilence || silence > d.config.patience+time.Second && d.anyFrozen() {
			return counted, errRuntimeStalled
		}
	}
	return counted, nil
}

// poll makes the checks that must go on during a long wait, and lets woken threads leave the runtime.
func (d *runner) poll() error {
	for _, w := range d.trial.walks {
		if !w.released {
			if err := w.walker.Poll(); err != nil {
				return err
			}
		}
	}
	if _, exited := d.child.Exit(0); exited {
		return tracer.ErrExited
	}
	return d.checkActors()
}

// awaitHeartbeats waits for the monitor to yield and sleep, twice. By then a thread that was
// only waiting for the scheduler has moved on, and a waiter has waited for over a millisecond.
func (d *runner) awaitHeartbeats() error {
	for range 2 {
		start := time.Now()
		if _, err := d.watch(time.Nanosecond, func() bool { return false }); err != nil {
			return err
		}
		d.heartbeatTime += (min(time.Since(start), child.MaxBeat/4) - d.heartbeatTime) / 4
	}
	return nil
}

// awaitQuiescence waits until no thread of the child wants a processor. A thread that sleeps then is
// waiting for the lock, and not for the scheduler. The monitor cannot show that, since a busy
// machine may run it and starve another. Spinning waiters are never quiet, hence the limit.
func (d *runner) awaitQuiescence() {
	const limit, look = 100 * time.Millisecond, 200 * time.Microsecond
	// Two looks, since one can miss a thread that wakes another and then sleeps.
	for start, quiet := time.Now(), 0; quiet < 2 && time.Since(start) < limit; {
		d.child.Wait(look, func() bool { return false })
		if quiet++; d.tracer.Busy() {
			quiet = 0
		}
	}
}

// askMonitor has the monitor do something other than a heartbeat, and waits for that.
func (d *runner) askMonitor(command child.Command) error {
	idle := d.idle(child.Monitor)
	if _, err := d.timeWait(forever, idle); err != nil {
		return err
	}
	d.child.Send(child.Monitor, command)
	_, err := d.timeWait(forever, idle)
	return err
}

// settle gives each actor time to finish its command or to block in it. Nothing is judged
// by this wait: if it is too short, a probe is merely weaker.
func (d *runner) settle(actors ...child.Actor) error {
	const look = 30 * time.Microsecond
	limit := 300 * time.Microsecond // all that a spinning waiter needs to show itself
	if d.sleeps {
		limit = 5 * time.Millisecond
	}
	for _, a := range actors {
		started := func() bool { return d.child.Started(a) }
		// An actor does not wake the parent when it starts a command, so poll before falling back on the long wait.
		for looks := 0; !d.child.Wait(look, d.idle(a)) && !started(); looks++ {
			if looks == 100 {
				if _, err := d.timeWait(forever, started); err != nil {
					return err
				}
			}
		}
		for start := time.Now(); !d.child.Idle(a) && !d.tracer.Asleep(d.child.Thread(a)) && time.Since(start) < limit; {
			d.child.Wait(look, d.idle(a))
		}
	}
	return d.checkActors()
}
