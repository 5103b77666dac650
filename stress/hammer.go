package stress

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// hammerForTheRest lets threads race through the lock until the scenario's time is up.
// They run in bursts, since a waiter that misses its wake is rescued while others keep coming.
func (d *director) hammerForTheRest() error {
	if d.replaysStop() {
		return nil
	}
	if d.result.Technique == Sampling {
		defer d.countSamples(d.disturb())
	}
	end := max(d.share, time.Since(d.start)+d.share/8)
	return d.withCollector(func() error {
		return d.repeat(end, nil, func() error {
			t := d.trial
			order := child.Order{
				Op:      child.Hammer,
				Method:  pick(t, child.Lock, allMethods),
				Timeout: 200 * time.Microsecond,
				Laps:    pick[uint32](t, 1, 10, 100, 1000),
				Nest:    d.scenario == Reentrancy,
			}
			cast := slices.Clone(child.Players)
			t.Shuffle(len(cast), func(i, j int) { cast[i], cast[j] = cast[j], cast[i] })
			return d.hammer(cast[:2+t.IntN(len(cast)-1)], order, end)
		})
	})
}

// owesWornLock reports whether hammerWornLock is still to be played. It is left to LostWake, since
// the stall that it may bring about would cut short the search for other faults.
func (d *director) owesWornLock() bool { return d.scenario == LostWake && !d.worn && !d.replaysStop() }

// hammerWornLock plays a trial that races threads through the lock just as a 16-bit count
// of its uses would wrap. No other trial uses one lock so often.
func (d *director) hammerWornLock() error {
	d.worn = true
	const short = 8 // of the wrap, in laps
	wear := child.Order{Op: child.Hammer, Method: child.Lock, Laps: 1<<16 - short, Brisk: true}
	race := child.Order{Op: child.Hammer, Method: child.Lock, Laps: short}
	return d.withCollector(func() error {
		laps := d.result.Laps
		err := d.hammer([]child.Actor{child.Holder}, wear, time.Since(d.start)+d.share/2)
		d.result.Laps = laps // Those raced with nobody.
		if err != nil {
			return err
		}
		return d.hammer(contenders, race, time.Since(d.start)+d.share/4)
	})
}

// countSamples ends a disturbance, and counts as probes the suspensions that fell inside the lock.
func (d *director) countSamples(stop func() []uintptr) {
	for _, pc := range stop() {
		if d.freezer.InLock(pc) {
			d.result.Probes++
			d.covered[pc] = true
		}
	}
	if len(d.covered) == 0 {
		d.result.Technique = Running
		d.remark("no suspension fell inside the lock")
	}
}

// replaysStop reports whether this run repeats a violation that took a frozen thread.
func (d *director) replaysStop() bool { return d.config.replay != nil && d.config.replay.hit > 0 }

// withCollector runs f with the garbage collector on, which is safe while nobody stays frozen.
func (d *director) withCollector(f func() error) error {
	if err := d.tellCanary(child.CollectorOn); err != nil {
		return err
	}
	if err := f(); err != nil {
		return err
	}
	return d.tellCanary(child.CollectorOff)
}

// hammer runs one burst, and halts it if it is still going when the scenario is end old.
func (d *director) hammer(cast []child.Actor, order child.Order, end time.Duration) error {
	laps := func() (sum uint32) {
		for _, a := range cast {
			sum += d.child.Laps(a)
		}
		return sum
	}
	first := laps()
	defer func() { d.result.Laps += int(laps() - first) }()
	d.child.Halt(false)
	for _, a := range cast {
		d.child.Tell(a, order)
	}
	for done := d.idle(cast...); !done(); {
		before := laps()
		d.child.Halt(time.Since(d.start) >= end && before != first)
		d.child.Wait(quickWait, done)
		if err := d.expectProgress(func() bool { return done() || laps() != before }); err != nil {
			return err
		}
	}
	return nil
}

// fairness lets every player loop on the lock, and reports how they fared.
func (d *director) fairness() error {
	return d.withCollector(func() error {
		return d.runTrial(0, func() error {
			var laps []uint32
			for _, a := range child.Players {
				laps = append(laps, d.child.Laps(a))
			}
			if err := d.hammer(child.Players, child.Order{Op: child.Hammer, Method: child.Lock, Laps: math.MaxUint32}, d.share); err != nil {
				return err
			}
			for i, a := range child.Players {
				laps[i] = d.child.Laps(a) - laps[i]
				d.result.Slowest = max(d.result.Slowest, d.child.LongestWait(a))
			}
			percent := func(n uint32) float64 { return 100 * float64(n) / float64(d.result.Laps) }
			d.remark("each of %d threads had from %.1f%% to %.1f%% of the turns", len(laps), percent(slices.Min(laps)), percent(slices.Max(laps)))
			return nil
		})
	})
}

// disturb keeps interrupting the players until stop is called. stop returns where each
// interruption found its thread, or 0 where the system does not say.
func (d *director) disturb() (stop func() []uintptr) {
	quit, result := make(chan struct{}), make(chan []uintptr)
	go func(process *child.Process, freezer *tracer.Process) {
		runtime.LockOSThread() // For good: a tuned thread must end.
		tracer.TuneThread()
		var found []uintptr
		for {
			for _, a := range child.Players {
				// It fails only once the child is dead, which the director will notice.
				if pc, err := freezer.Disturb(process.Thread(a)); err == nil {
					found = append(found, pc)
				}
			}
			select {
			case <-quit:
				result <- found
				return
			case <-time.After(50 * time.Microsecond):
			}
		}
	}(d.child, d.freezer)
	return func() []uintptr {
		close(quit)
		return <-result
	}
}
