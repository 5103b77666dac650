package explore

import (
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// ask has the monitor do op, and waits for that. Nothing may be frozen.
func (r *run) ask(op child.Op) error {
	r.shielded = true
	defer func() { r.shielded = false }()
	if err := r.awaitAnswer(); err != nil {
		return err
	}
	r.send(op)
	return r.awaitAnswer()
}

func (r *run) awaitAnswer() error {
	answered, err := r.pump(child.MaxSilence, r.answered)
	if err == nil && !answered {
		return errUnresponsive
	}
	return err
}

// census asks the monitor what the goroutines are doing. It reports false if limit passes first.
func (r *run) census(limit time.Duration) (child.Census, bool, error) {
	// An earlier request may have been held up by a collection that waited for a frozen thread.
	answered, err := r.pump(limit, r.answered)
	if answered {
		r.send(child.Count)
		answered, err = r.pump(limit, r.answered)
	}
	if !answered {
		return child.Census{Running: true}, false, err
	}
	return r.Census(), true, nil
}

// quiet reports whether every goroutine that is not frozen was blocked.
func (r *run) quiet(c child.Census) bool { return !c.Running && c.InSyscalls <= r.last.InSyscalls }

// settle waits until the goroutines that are not frozen have finished or blocked, or have spun for long enough.
func (r *run) settle() (child.Census, error) {
	limit := r.e.pace.spinLimit(r.describe)
	for start := time.Now(); ; {
		c, _, err := r.census(limit + child.MaxBeat)
		if err != nil || r.quiet(c) {
			return c, err
		}
		if r.advanced { // They are not spinning, but slowed by traps.
			start, r.advanced = time.Now(), false
		} else if time.Since(start) > limit {
			r.e.pace.spun += limit
			return c, nil
		}
	}
}

// newGoroutines returns the goroutines that have started since the last call with forget.
func (r *run) newGoroutines(forget bool) ([]child.Goroutine, error) {
	if err := r.ask(child.DumpAll); err != nil {
		return nil, err
	}
	started := r.withoutOld(r.Goroutines())
	if forget {
		r.forget(started)
	}
	return started, nil
}

func (p *process) withoutOld(all []child.Goroutine) []child.Goroutine {
	return slices.DeleteFunc(all, func(g child.Goroutine) bool { return p.old[g.ID] })
}

func (p *process) forget(goroutines []child.Goroutine) {
	for _, g := range goroutines {
		p.old[g.ID] = true
	}
}
