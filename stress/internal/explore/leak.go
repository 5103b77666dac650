package explore

import (
	"errors"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// linger is how long a run waits for goroutines that outlive the body, so that they do not overlap the next.
const linger = 20 * time.Millisecond

// awaitLeftovers waits a little for the goroutines that the body has left, and records those that stay.
// It returns early if a thread is frozen.
func (r *run) awaitLeftovers() error {
	r.leftovers = nil
	c, err := r.settle()
	if err != nil || len(r.frozen) > 0 || r.noLinger {
		return err
	}
	if c.Goroutines == 0 { // The monitor has not answered.
		c.Goroutines = r.permanent + 1
	}
	if r.permanent = min(r.permanent, c.Goroutines); c.Goroutines == r.permanent {
		return nil
	}
	suspects, err := r.suspects(false)
	if err != nil || len(suspects) == 0 {
		return err
	}
	expected, start := r.Census().Goroutines-len(suspects), time.Now()
	frozen := func() bool { return len(r.frozen) > 0 }
	for w := (stopwatch{start: start}); w.counted < linger && time.Since(start) < 10*linger; {
		c, err := r.tick(&w, frozen)
		if err != nil || frozen() {
			return err
		}
		if c.Goroutines != 0 && c.Goroutines <= expected {
			r.e.noteEnded(suspects, w.counted)
			return nil
		}
	}
	r.e.pace.lingered += linger
	if r.leftovers, err = r.suspects(true); r.FirstRun {
		// Workers that start on first use. If one is a leak, the next run will leak another.
		r.leftovers, r.permanent = nil, r.Census().Goroutines
	}
	return err
}

// noteEnded records that leftover goroutines have ended by themselves, after this long.
func (e *explorer) noteEnded(leftovers []child.Goroutine, waited time.Duration) {
	e.pace.lingered += waited
	for _, g := range leftovers {
		e.endsAfter[placeOf(g)] = max(e.endsAfter[placeOf(g)], waited)
	}
}

// suspects returns the new goroutines that are worth waiting for. That leaves out those that wait
// where others have ended by themselves, if that took long, or waiting is using up the search's time.
func (r *run) suspects(forget bool) ([]child.Goroutine, error) {
	worthwhile := linger
	if r.e.pace.lingered > r.e.pace.total/4 {
		worthwhile = linger / 8
	}
	started, err := r.newGoroutines(forget)
	return slices.DeleteFunc(started, func(g child.Goroutine) bool {
		ignored := r.e.endsAfter[placeOf(g)] > worthwhile && !g.Running()
		if ignored {
			r.old[g.ID] = true
		}
		return g.RunsBody || ignored
	}), err
}

// confirmLeak sets first's fault if its schedule leaves a goroutine behind time after time, and those never end.
// A worker of the process, or a pool of them, stops growing.
func (e *explorer) confirmLeak(first *run) error {
	if fault := e.judgeStall(Leaked, first.leftovers, 0, false); fault != nil {
		first.fault = fault
		return first.conclude(nil)
	}
	const (
		enoughLeaks, leastLeaks = 300, 2
		enoughTime              = time.Second
		mostMisses              = 20
	)
	p, before := e.process, e.process.last.Goroutines
	leaks, spinning := 0, slices.ContainsFunc(first.leftovers, child.Goroutine.Running) // Many such would swamp the machine.
	for start, misses := time.Now(), 0; leaks < enoughLeaks && (leaks < leastLeaks || time.Since(start) < enoughTime && !spinning); {
		previous := p.last.Goroutines
		r, err := e.run(plan{Schedule: Schedule{Freezes: first.Freezes}, noLinger: true})
		if err != nil || e.process != p || r.fault != nil {
			if err == nil {
				first.fault = r.fault
			}
			return err
		}
		if misses++; p.last.Goroutines > previous {
			leaks, misses = leaks+1, 0
		}
		if misses == mostMisses || misses >= leastLeaks && time.Since(start) > 2*enoughTime {
			leaks = 0
			break
		}
	}
	r := e.newRun(plan{})
	fault, err := r.drain(before, leaks > 0, first.leftovers)
	if fault != nil {
		first.fault = fault
	}
	return first.conclude(err)
}

// drain waits for the count of goroutines to come back to before, if it was growing.
// Unless that reveals a leak, it records that the suspects end by themselves, or are there to stay.
func (r *run) drain(before int, growing bool, suspects []child.Goroutine) (*Fault, error) {
	if growing {
		if err := r.ask(child.Collect); err != nil { // A finalizer may be what stops them.
			return nil, err
		}
		// One more than before may be a worker that has started in the meantime.
		enough := min(before+1, r.last.Goroutines-1)
		fault, err := r.outlast(Leaked, func() bool { return r.answered() && r.Census().Goroutines <= enough })
		if err = errors.Join(err, r.stopWatching()); err != nil {
			return nil, err
		}
		if leaked := repeatedIn(fault, suspects); len(leaked) > 0 {
			// Report those of one run, and let the next that leaves the same be judged at once.
			return r.e.judgeStall(Leaked, leaked, fault.Waited, true), nil
		}
	}
	if _, err := r.newGoroutines(true); err != nil {
		return nil, err
	}
	all := r.Goroutines()
	for _, g := range suspects {
		if growing || !slices.ContainsFunc(all, func(alive child.Goroutine) bool { return alive.ID == g.ID }) {
			r.e.endsAfter[placeOf(g)] = 2 * linger
		}
	}
	r.last = r.Census()
	r.permanent = r.last.Goroutines
	return nil, nil
}

// repeatedIn returns the suspects that have several like them among the stuck goroutines of fault, which may be nil.
func repeatedIn(fault *Fault, suspects []child.Goroutine) []child.Goroutine {
	if fault == nil {
		return nil
	}
	started := map[tracer.Frame]int{}
	for _, g := range fault.Stuck {
		started[g.Creator]++
	}
	return slices.DeleteFunc(slices.Clone(suspects), func(g child.Goroutine) bool { return started[g.Creator] < 2 })
}
