package explore

import (
	"maps"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// pump deals with hits until done or limit. It reports whether done came true.
func (r *run) pump(limit time.Duration, done func() bool) (bool, error) {
	const slice = 20 * time.Millisecond
	for start := time.Now(); !done(); {
		left := limit - time.Since(start)
		if err := r.e.ctx.Err(); err != nil || left <= 0 {
			return false, err
		}
		hit, ok, err := r.nextHit(min(left, slice), done)
		if ok {
			err = r.onHit(hit)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// mostTimers is how many timers are noted in one run. A loop that sets more is left to run at full speed.
const mostTimers = 32

func (r *run) onHit(hit tracer.Hit) error {
	pc := hit.PC
	if pointers, ok := timerFunctions[pc]; ok {
		length, err := hit.Duration(pointers)
		if err != nil {
			return err
		}
		r.timers, r.stirred = append(r.timers, length), true
		r.e.pace.noteTimer(length, r.e.Duration)
	}
	if r.e.unentered[pc] {
		delete(r.e.unentered, pc)
		if err := r.set(r.e.planner.add(pc)...); err != nil {
			return err
		}
	}
	if s := r.e.planner.sites[pc]; s != nil && s.sought {
		r.e.planner.reach(s, r)
		r.advanced = true
	}
	if r.watching[pc] {
		delete(r.watching, pc)
		r.stirred, r.advanced = true, true
		for _, s := range r.frozen {
			s.passed = append(s.passed, pc)
		}
	}
	froze, err := r.countVisit(hit)
	if err == nil {
		err = r.clearUnwanted(pc)
	}
	if err != nil || froze {
		return err
	}
	return r.debugger.Resume(hit)
}

// countVisit freezes the thread of hit, if this is the visit that a freeze is waiting for.
func (r *run) countVisit(hit tracer.Hit) (froze bool, err error) {
	if !r.isCounted(hit.PC) || r.shielded {
		return false, nil
	}
	r.visits[hit.PC]++
	visit := r.visits[hit.PC]
	if r.tracing[hit.PC] {
		r.events, r.advanced = append(r.events, event{point: point{r.e.planner.sites[hit.PC], visit}, goroutine: hit.Goroutine()}), true
		r.tracing[hit.PC] = visit < tracedVisits
	}
	due := slices.IndexFunc(r.pending, func(f Freeze) bool { return f.PC == hit.PC && f.Visit == visit })
	if due < 0 {
		// Traps slow the body down, and must not make it miss a deadline of its own.
		if (visit > everyVisit || r.tracing != nil) && time.Since(r.start) > r.e.pace.countingLimit() {
			return false, r.stopCounting()
		}
		return false, nil
	}
	s := &stop{Freeze: r.pending[due], hit: hit, overlapped: len(r.frozen) > 0}
	for _, other := range r.frozen {
		other.overlapped = true
	}
	r.pending, r.frozen = slices.Delete(r.pending, due, due+1), append(r.frozen, s)
	r.taken = append(r.taken, s)
	r.SetFrozen(len(r.frozen))
	return true, r.startWatching(r.watch)
}

// isCounted reports whether the visits to pc are being counted.
func (r *run) isCounted(pc uintptr) bool {
	return r.tracing[pc] || slices.ContainsFunc(r.pending, func(f Freeze) bool { return f.PC == pc })
}

func (r *run) stopCounting() error {
	pcs := slices.Collect(maps.Keys(r.tracing))
	for _, f := range r.pending {
		pcs = append(pcs, f.PC)
	}
	r.pending, r.tracing = nil, nil
	return r.clearUnwanted(pcs...)
}

func (r *run) startWatching(pcs []uintptr) error {
	if r.watching == nil {
		r.watching = make(map[uintptr]bool, len(pcs))
	}
	for _, pc := range pcs {
		r.watching[pc] = true
	}
	return r.set(pcs...)
}

func (r *run) stopWatching() error {
	pcs := slices.Collect(maps.Keys(r.watching))
	r.watching = nil
	return r.clearUnwanted(pcs...)
}

// clearUnwanted removes the breakpoints at pcs that no longer serve any purpose.
func (r *run) clearUnwanted(pcs ...uintptr) error {
	return r.clear(slices.DeleteFunc(pcs, func(pc uintptr) bool {
		_, timer := timerFunctions[pc]
		s := r.e.planner.sites[pc]
		return r.watching[pc] || r.isCounted(pc) || r.e.unentered[pc] || s != nil && s.sought || timer && len(r.timers) < mostTimers
	})...)
}
