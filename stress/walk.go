package stress

import (
	"errors"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A walk follows one actor through one call of the lock.
type walk struct {
	actor   child.Actor
	command child.Command
	call    string // the name of the method
	walker  tracer.Walker
	start   time.Time

	stop       tracer.Stop
	steps      int
	cameFrom   uintptr // the instruction of the stop before, unless that was a sleep
	visits     map[location]int
	novel      bool           // the stop is at a new instruction, and others can tell it from the last such stop
	changed    bool           // shared memory may have been used since the last novel stop
	doubtful   bool           // it is asleep, but perhaps only waiting for the scheduler
	probed     *tracer.Stop   // the stop of the latest probe
	sleepStack []tracer.Frame // where it last slept, if sampled
	released   bool
}

// A location identifies a stop, whichever visit it is.
type location struct {
	pc     uintptr
	asleep bool
}

func (w *walk) location() location { return location{w.stop.PC, w.asleep()} }
func (w *walk) asleep() bool       { return w.stop.State == tracer.Asleep }

// stopped reports whether the actor is still inside its call, and under control.
func (w *walk) stopped() bool { return w.stop.State == tracer.Frozen || w.asleep() }

// longSpin is the time after which a waiter's loop is taken to be its last.
const longSpin = 50 * time.Millisecond

// startWalk gives a a command, and freezes it at its first stop in the lock.
func (d *runner) startWalk(a child.Actor, command child.Command) (*walk, error) {
	options := tracer.WalkOptions{
		Spin:       time.Millisecond,
		StopInLoop: d.trial.late,
		Calling:    func() bool { return d.child.Started(a) },
		Returned:   d.idle(a),
	}
	// An endless spin costs all the time that it is given, so give much only at first, and now and then.
	switch {
	case d.trial.late: // A loop that counts its sleeps takes longer on a busy machine, as a heartbeat does.
		options.Spin = max(longSpin, 40*d.heartbeatTime)
	case d.trial.oneIn(8) || d.trials <= len(basicPlans):
		options.Spin = longSpin
	case d.sleeps:
		options.Spin = 20 * time.Millisecond
	}
	w, err := d.newWalk(a, command, options)
	if err != nil {
		return nil, err
	}
	d.send(a, command)
	err = d.advance(w, !tracer.Steps)
	w.start = time.Now()
	return w, err
}

// suspendIdle freezes an actor between two commands. It needs sampling.
func (d *runner) suspendIdle(a child.Actor) (*walk, error) {
	options := tracer.WalkOptions{Calling: func() bool { return true }, Returned: func() bool { return false }}
	w, err := d.newWalk(a, d.child.LastCommand(a), options)
	if err != nil {
		return nil, err
	}
	return w, d.advance(w, true)
}

func (d *runner) newWalk(a child.Actor, command child.Command, options tracer.WalkOptions) (*walk, error) {
	walker, err := d.tracer.Walk(d.child.Thread(a), options)
	if err != nil {
		return nil, err
	}
	w := &walk{actor: a, command: command, call: d.callName(a, command), walker: walker, visits: map[location]int{}}
	d.trial.walks = append(d.trial.walks, w)
	return w, nil
}

// advance moves w to its next stop. With linger, a sleep must last to count as one.
func (d *runner) advance(w *walk, linger bool) (err error) {
	w.cameFrom = 0
	if !w.asleep() {
		w.cameFrom = w.stop.PC
	}
	if linger = linger || d.careful; linger {
		w.stop, err = w.walker.Next(func() error { return d.linger(w) })
	} else {
		w.stop, err = w.walker.Next(nil)
	}
	w.record(linger)
	return err
}

// skipTo moves w straight to, or to just before, a stop of an earlier walk, and abandons the trial if it goes elsewhere.
func (w *walk) skipTo(to tracer.Stop) (err error) {
	// Aim at the lock's own code. Package context calls sync.Mutex too, and a breakpoint
	// there could freeze the thread while it holds its context's mutex.
	if to.Caller != 0 {
		to.PC = to.Caller
	}
	w.stop, err = w.walker.SkipTo(to)
	w.record(false)
	if err == nil && !w.stopped() {
		return errAbandoned
	}
	return err
}

func (w *walk) record(lingered bool) {
	w.doubtful = w.asleep() && !lingered
	w.steps++
	w.visits[w.location()]++
	// A loop's repeated stops are not novel, so carry their use of shared memory over to the next stop that is.
	w.changed = w.changed && !w.novel || !w.stop.Equivalent
	w.novel = w.changed && w.visits[w.location()] == 1
}

// confirmSleeps waits long enough for a thread that is only waiting for the scheduler to move on.
func (d *runner) confirmSleeps() error {
	err := d.awaitHeartbeats()
	if err == nil && d.trial.quiet {
		d.awaitQuiescence()
	}
	return err
}

// linger waits while w's actor sleeps. Sampling does not know where it fell asleep, so a stack
// dump is taken, unless another frozen thread would hold that up.
func (d *runner) linger(w *walk) error {
	if err := d.confirmSleeps(); err != nil || tracer.Steps || len(d.trial.walks) > 1 {
		return err
	}
	if err := d.askMonitor(child.Command{Op: child.DumpStacks}); err != nil {
		return err
	}
	w.sleepStack = d.child.Stack(w.actor)
	return nil
}

const asleepSuffix = "(asleep)"

// name identifies w's stop in any run of this build.
func (d *runner) name(w *walk) string {
	name := ""
	if w.stop.PC != 0 {
		name = d.tracer.Name(w.stop.PC)
	}
	if w.asleep() {
		name += asleepSuffix
	}
	return name
}

// atReplayedStop reports whether w has come to the stop that is being replayed.
func (d *runner) atReplayedStop(w *walk) bool {
	r := d.config.replay
	if r == nil {
		return false
	}
	// A brief sleep, as in Gosched, is seen in one run and missed in the next. The
	// thread is then frozen just where that sleep would have ended.
	if w.cameFrom != 0 && !w.asleep() && d.tracer.Name(w.cameFrom)+asleepSuffix == r.where {
		return w.visits[location{pc: w.cameFrom}] >= r.hit
	}
	return w.visits[w.location()] == r.hit && d.name(w) == r.where
}

// countProbe records that the lock is about to be probed with walks frozen where they stand.
// The first is the one that a replay aims for.
func (d *runner) countProbe(walks ...*walk) {
	if d.config.replay == nil || d.atReplayedStop(walks[0]) {
		d.result.Probes++
	}
	d.trial.replay.where, d.trial.replay.hit = d.name(walks[0]), walks[0].visits[walks[0].location()]
	for _, w := range walks {
		d.noteStep("the %v is frozen", w.actor)
		w.probed = new(w.stop)
		if w.stop.PC != 0 {
			d.covered[w.stop.PC] = true
		}
	}
}

func (d *runner) isFrozen(a child.Actor) bool {
	return slices.ContainsFunc(d.trial.walks, func(w *walk) bool { return w.actor == a && !w.released })
}

func (d *runner) anyFrozen() bool { return slices.ContainsFunc(child.LockUsers, d.isFrozen) }

func (d *runner) releaseAll() error {
	var errs []error
	for _, w := range d.trial.walks {
		if !w.released {
			if w.probed != nil {
				d.noteStep("the %v is resumed", w.actor)
			}
			w.released = true
			errs = append(errs, w.walker.Release())
		}
	}
	return errors.Join(errs...)
}
