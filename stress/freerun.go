package stress

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// runFreely lets threads race through the lock until the scenario's time is up.
// They run in bursts, since a waiter that misses its wake is rescued while others keep coming.
func (d *runner) runFreely() error {
	if d.replaysStop() || d.config.searching {
		return nil
	}
	if d.result.Technique == Sampling {
		defer d.countSamples(d.interruptActors())
	}
	end := max(d.share, time.Since(d.start)+d.share/8)
	return d.withGC(func() error {
		return d.repeat(end, nil, func() error {
			t := d.trial
			command := child.Command{
				Op:      child.Loop,
				Method:  pick(t, child.Lock, plainMethods, allMethods, allMethods),
				Timeout: 200 * time.Microsecond,
				Laps:    pick[uint32](t, 1, 10, 100, 1000),
				Nest:    d.scenario == Reentrancy,
			}
			actors := slices.Clone(child.LockUsers)
			t.Shuffle(len(actors), func(i, j int) { actors[i], actors[j] = actors[j], actors[i] })
			return d.runLoops(actors[:2+t.IntN(len(actors)-1)], command, end)
		})
	})
}

// wraparoundDue reports whether raceAtWraparound has yet to run. Only LostWake runs it, since
// the stall that it may bring about would cut short the search for other faults.
func (d *runner) wraparoundDue() bool {
	return d.scenario == LostWake && !d.wraparoundDone && !d.replaysStop() && !d.config.searching
}

// raceAtWraparound is a trial that races threads through the lock just as a 16-bit count
// of its uses would overflow. No other trial uses one lock so often.
func (d *runner) raceAtWraparound() error {
	d.wraparoundDone = true
	const short = 8 // laps short of the overflow
	advance := child.Command{Op: child.Loop, Method: child.Lock, Laps: 1<<16 - short, NoDelay: true}
	race := child.Command{Op: child.Loop, Method: child.Lock, Laps: short}
	return d.withGC(func() error {
		laps := d.result.Laps
		err := d.runLoops([]child.Actor{child.Holder}, advance, time.Since(d.start)+d.share/2)
		d.result.Laps = laps // Uncontended laps check nothing, so do not count them.
		if err != nil {
			return err
		}
		return d.runLoops(contenders, race, time.Since(d.start)+d.share/4)
	})
}

// countSamples ends interruptActors, and counts as probes the suspensions that fell inside the lock.
func (d *runner) countSamples(stop func() []uintptr) {
	for _, pc := range stop() {
		if d.tracer.InLock(pc) {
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
func (d *runner) replaysStop() bool { return d.config.replay != nil && d.config.replay.hit > 0 }

// withGC runs f with the garbage collector on, which is safe while nobody stays frozen.
func (d *runner) withGC(f func() error) error {
	if err := d.askMonitor(child.Command{Op: child.EnableGC}); err != nil {
		return err
	}
	if err := f(); err != nil {
		return err
	}
	return d.askMonitor(child.Command{Op: child.DisableGC})
}

// runLoops has the actors run a Loop command together, and halts it once the scenario has run for end.
func (d *runner) runLoops(actors []child.Actor, command child.Command, end time.Duration) error {
	laps := func() (sum uint32) {
		for _, a := range actors {
			sum += d.child.Laps(a)
		}
		return sum
	}
	first := laps()
	defer func() { d.result.Laps += int(laps() - first) }()
	d.child.Halt(false)
	for _, a := range actors {
		d.send(a, command)
	}
	for done := d.idle(actors...); !done(); {
		before := laps()
		d.child.Halt(time.Since(d.start) >= end && before != first)
		d.child.Wait(quickWait, done)
		if err := d.expectProgress(func() bool { return done() || laps() != before }); err != nil {
			return err
		}
	}
	return nil
}

// fairness lets every actor loop on the lock, and reports how they fared.
func (d *runner) fairness() error {
	return d.withGC(func() error {
		return d.runTrial(0, func() error {
			var laps []uint32
			for _, a := range child.LockUsers {
				laps = append(laps, d.child.Laps(a))
			}
			if err := d.runLoops(child.LockUsers, child.Command{Op: child.Loop, Method: plainMethods, Laps: math.MaxUint32}, d.share); err != nil {
				return err
			}
			for i, a := range child.LockUsers {
				laps[i] = d.child.Laps(a) - laps[i]
				d.result.Slowest = max(d.result.Slowest, d.child.LongestWait(a))
			}
			percent := func(n uint32) float64 { return 100 * float64(n) / float64(d.result.Laps) }
			d.remark("each of %d threads had from %.1f%% to %.1f%% of the turns", len(laps), percent(slices.Min(laps)), percent(slices.Max(laps)))
			return nil
		})
	})
}

// interruptActors keeps interrupting the actors until stop is called. stop returns where each
// interruption found its thread, or 0 where the system does not say.
func (d *runner) interruptActors() (stop func() []uintptr) {
	quit, result := make(chan struct{}), make(chan []uintptr)
	go func(process *child.Process, threads *tracer.Process) {
		runtime.LockOSThread() // Never unlocked: a thread that has been tuned must not go back to the pool.
		tracer.TuneThread()
		var found []uintptr
		for {
			for _, a := range child.LockUsers {
				// It fails only once the child is dead, which the runner will notice.
				if pc, err := threads.Disturb(process.Thread(a)); err == nil {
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
	}(d.child, d.tracer)
	return func() []uintptr {
		close(quit)
		return <-result
	}
}
