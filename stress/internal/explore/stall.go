package explore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A stopwatch counts only time in which the child's runtime is seen to run.
type stopwatch struct {
	start     time.Time
	counted   time.Duration
	busyTicks int           // in a row
	idle      time.Duration // since any goroutine was last seen to do anything
}

// tick waits a moment, or until done, and then takes a census.
func (r *run) tick(w *stopwatch, done func() bool) (child.Census, error) {
	start := time.Now()
	if finished, err := r.pump(min(w.counted/4+100*time.Microsecond, child.MaxBeat/4), done); finished || err != nil {
		return r.last, err
	}
	c, answered, err := r.census(child.MaxBeat)
	if answered {
		credit := min(time.Since(start), child.MaxBeat)
		w.counted, w.idle = w.counted+credit, w.idle+credit
	}
	// The runtime's own goroutines run now and then.
	if w.busyTicks++; r.quiet(c) {
		w.busyTicks = 0
	}
	if w.busyTicks > 2 || r.stirred {
		w.idle, r.stirred = 0, false
	}
	return c, err
}

// spend lets the child run for this long.
func (r *run) spend(length time.Duration) error {
	for w := (stopwatch{start: time.Now()}); w.counted < length; {
		if _, err := r.tick(&w, func() bool { return false }); err != nil {
			return err
		}
		if time.Since(w.start) > 2*length+time.Second {
			return errUnresponsive
		}
	}
	return nil
}

// patience is how long goroutines may all be blocked, and limit how long they may be busy, before that is a fault.
func (r *run) patience() (patience, limit time.Duration) {
	slack := r.e.pace.longestTimer() + 4*r.e.pace.slowest
	limit = max(r.e.Duration, 3*r.e.Patience) + slack
	if !r.e.pace.known() || r.debugger == nil { // It may be waiting for anything.
		return limit, limit
	}
	return r.e.Patience + slack, limit
}

// outlast waits for done. If it takes too long it returns a fault of the given kind, with the goroutines that are left.
func (r *run) outlast(kind Kind, done func() bool) (*Fault, error) {
	const watchEvery = 100 * time.Millisecond
	w := stopwatch{start: time.Now()}
	nextWatch, compared := watchEvery, len(r.e.stalls) == 0
	for {
		c, err := r.tick(&w, done)
		if err == nil {
			err = r.checkCrowd(c)
		}
		if err != nil || done() {
			return nil, err
		}
		patience, limit := r.patience()
		over := w.idle > patience || w.counted > limit || c.Goroutines > 50*mostGoroutines
		switch {
		case over, !compared && w.counted > 2*child.MaxBeat+2*r.e.pace.usual:
			compared = true
			stuck, err := r.newGoroutines(false)
			if over && errors.Is(err, errUnresponsive) { // A loop that the runtime cannot preempt.
				return &Fault{Kind: kind}, nil
			}
			if err != nil || done() {
				return nil, err
			}
			if fault := r.e.judgeStall(kind, stuck, w.counted, over); fault != nil {
				return fault, nil
			}
		case time.Since(w.start) > 2*limit:
			return nil, errUnresponsive
		case w.counted > nextWatch && w.idle > 0:
			// A goroutine that wakes now and then, on a ticker say, looks blocked in every census.
			nextWatch = w.counted + watchEvery
			if err := r.startWatching(r.e.planner.reachedPCs()); err != nil {
				return nil, err
			}
		case w.idle == 0:
			if err := r.stopWatching(); err != nil {
				return nil, err
			}
		}
	}
}

// judgeStall returns a fault if the goroutines have outlasted the patience, or are stuck just as
// others were that did. So cutting a schedule down does not wait out the patience every time.
func (e *explorer) judgeStall(kind Kind, stuck []child.Goroutine, waited time.Duration, outlasted bool) *Fault {
	var places []string
	for _, g := range stuck {
		places = append(places, placeOf(g))
	}
	slices.Sort(places)
	state := fmt.Sprint(kind, strings.Join(slices.Compact(places), "\n"))
	if outlasted {
		e.stalls[state] = waited
	}
	if waited, ok := e.stalls[state]; ok {
		return &Fault{Kind: kind, Stuck: stuck, Waited: waited}
	}
	return nil
}

// placeOf says where g is blocked, in a way that is the same in every run.
func placeOf(g child.Goroutine) string {
	if g.Running() {
		return "running, from " + g.Creator.Function
	}
	at := tracer.Source(g.Stack)
	return fmt.Sprintf("%s at %s:%d", g.State, at.File, at.Line)
}

// awaitReturn waits until the body returns, a thread is frozen, or the body is found to hang.
func (r *run) awaitReturn() (err error) {
	done := func() bool { return r.BodyReturned() || len(r.frozen) > 0 }
	if finished, err := r.pump(2*time.Millisecond, done); finished || err != nil {
		return err
	}
	if r.fault, err = r.outlast(Hung, done); err != nil || len(r.frozen) > 0 {
		return err
	}
	return r.stopWatching()
}
