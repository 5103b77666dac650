package stress

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A runner runs one scenario, as a series of trials.
type runner struct {
	*session
	scenario  Scenario
	share     time.Duration // the scenario's part of the duration
	overtime  time.Duration // extra time, for basic schedules that a busy machine has left undone
	start     time.Time
	seeds     *rand.Rand
	trial     trial // the current one
	minTrials int   // how many must begin, however late it is
	trials    int   // how many have begun
	result    Result
	covered   map[uintptr]bool // instructions at which a thread was frozen for a probe

	tolerated         int  // stalls met in waits that another scenario judges
	careful           bool // a thread counts as asleep only if it sleeps through two heartbeats
	blamedSlowness    bool // a stall has been put down to a slow lock
	wraparoundDone    bool
	stopsBehindWriter int // how many stops probeBehindWriter has taken in this round
	runtimeStalls     int // how often the child's Go runtime has stopped running
}

// A trial is one schedule, run on a new lock.
type trial struct {
	*rand.Rand
	replay      replay
	walks       []*walk
	quiet       bool     // a thread counts as asleep only once no thread of the child is runnable
	raced       bool     // several running threads have competed for the free lock, so chance played a part
	steps       []string // what has happened, for the report
	cancelled   uint     // a bit for each actor whose current wait has been cancelled
	thorough    bool     // every method that may give up is tried on each holder, not just the quick ones
	freeRunning bool     // the actors have looped on the lock with no schedule
	late        bool     // walks follow a waiter through long loops, to its last sleep or loop
}

func (t trial) oneIn(n int) bool { return t.IntN(n) == 0 }

func pick[T any](t trial, from ...T) T { return from[t.IntN(len(from))] }

var (
	// errAbandoned ends a trial that has met a stall which is not its scenario's to judge.
	errAbandoned = errors.New("the trial was abandoned")
	// errRepeat abandons a trial whose stall needs confirming, and asks for it to be repeated.
	errRepeat = fmt.Errorf("%w, to be repeated", errAbandoned)
	// errRuntimeStalled ends a trial in which even the heartbeat stops.
	errRuntimeStalled = undecided{errors.New("the child's Go runtime stopped running, so the lock cannot be blamed; does the lock stop the world?")}
)

func (d *runner) run() error {
	if err := d.irrelevant(d.scenario); err != nil {
		return skipped{err}
	}
	err := d.do(child.Holder, child.Command{Op: child.NewLock}) // A new child has yet to say what methods it has.
	if !d.calibrated && err == nil {
		d.calibrated = true
		if err = d.calibrate(); err == nil {
			err = d.learnWhetherReadersShare()
		}
	}
	if err == nil {
		d.start = time.Now()
		err = d.scenario.spec().run(d)
	}
	d.result.Instructions = len(d.covered)
	err = d.explainExit(errors.Join(err, d.releaseAll()))
	if r := d.config.replay; err == nil && d.replaysStop() && d.result.Probes == 0 {
		return undecided{fmt.Errorf("visit %d to %s never came; is this the same build?", r.hit, r.where)}
	}
	if err == nil && d.result.checkedNothing() {
		return undecided{errors.New("the window was never reached: no thread could be stopped inside the lock")}
	}
	return err
}

// maxIdleTrials is how many trials may pass, after time is up, in the hope of a first probe.
const maxIdleTrials = 20

// On a busy machine a trial can take fifty times as long, and a pass after a dozen would mean little.
// So while basic schedules remain, a scenario runs one trial for each slowTrial of its share, even
// past its overtime, for up to maxStretch shares more.
const (
	slowTrial  = 8 * time.Millisecond
	maxStretch = 5
)

// mayGoOn reports whether unfinished basic schedules may go on, when the time for them ended late ago.
func (d *runner) mayGoOn(late time.Duration) bool {
	tooFew := d.config.replay == nil && d.trials < int(d.share/slowTrial)
	return late < d.overtime || tooFew && late < d.overtime+maxStretch*d.share
}

// repeat runs trials for the given part of the scenario's time. While unfinished, if not
// nil, reports that basic cases remain, it goes on into overtime.
func (d *runner) repeat(until time.Duration, unfinished func() bool, runOne func() error) error {
	checked := func() int { return d.result.Probes + d.result.Laps }
	for n, before := 0, checked(); ; n++ {
		elapsed := time.Since(d.start)
		wanted := checked() == before && n < maxIdleTrials || d.trials < d.minTrials ||
			unfinished != nil && unfinished() && d.mayGoOn(elapsed-until)
		if elapsed >= until && !wanted {
			if unfinished != nil && unfinished() && d.config.replay == nil {
				d.remark("time ran out before the basic schedules were done")
			}
			return nil
		}
		seed := uint64(d.seeds.Uint32())
		// The schedule may have hung on timing, or on what earlier trials had seen: try its neighbours too.
		if r := d.config.replay; r != nil && n%2 == 0 {
			seed = r.seed
		}
		if err := d.runTrial(seed, runOne); err != nil {
			return err
		}
	}
}

func (d *runner) runTrial(seed uint64, runOne func() error) error {
	d.trial = trial{Rand: rand.New(rand.NewPCG(seed, 0)), replay: replay{scenario: d.scenario, seed: seed}}
	d.trials++
	start := time.Now()
	err := d.do(child.Holder, child.Command{Op: child.NewLock})
	if err == nil {
		err = runOne()
	}
	if errors.Is(err, errRuntimeStalled) && len(d.trial.walks) > 0 && d.runtimeStalls == 0 {
		d.runtimeStalls++ // Once may be the machine.
		err = errRepeat
	}
	if err != nil && !errors.Is(err, errAbandoned) {
		return err
	}
	if finishErr := d.finish(false); finishErr != nil {
		return finishErr
	}
	if !errors.Is(err, errRepeat) {
		return d.checkRaces()
	}
	d.start = d.start.Add(time.Since(start)) // The stall was not time spent probing.
	return d.runTrial(seed, runOne)
}

// finish resumes every thread, and has each holder unlock until none holds or waits.
// If linger is set, it calls whileHeld before each Unlock.
func (d *runner) finish(linger bool) error {
	if err := d.releaseAll(); err != nil {
		return err
	}
	for {
		busy := d.busy()
		holder := d.idleHolder(busy)
		var err error
		switch {
		case holder >= 0:
			if linger {
				err = d.whileHeld(busy)
			}
			if err == nil {
				d.trial.raced = d.trial.raced || len(busy) > 1
				err = d.release(child.LockUsers[holder])
			}
		case len(busy) == 0:
			return d.checkActors()
		default:
			err = d.expectProgress(func() bool { return slices.ContainsFunc(busy, d.child.Idle) })
		}
		if err != nil {
			return err
		}
	}
}

// whileHeld gives waiters a chance to enter a lock that is held, and checks what an Unlock would hide.
func (d *runner) whileHeld(busy []child.Actor) error {
	if err := d.settle(busy...); err != nil {
		return err
	}
	switch d.scenario {
	case LostWake:
		return d.expectReadersToJoin()
	case Timeouts:
		return d.expectCallsToGiveUp()
	}
	return nil
}

// noteRace marks the trial as raced if the lock is free and, with the newcomers, several threads want it.
func (d *runner) noteRace(newcomers int) {
	busy := d.busy()
	waiters := slices.DeleteFunc(slices.Clone(busy), func(a child.Actor) bool { return d.child.LastCommand(a) == unlock })
	d.trial.raced = d.trial.raced || d.idleHolder(busy) < 0 && len(waiters)+newcomers > 1
}

// idleHolder returns the index in child.LockUsers of one that holds the lock and is not among busy, or -1.
func (d *runner) idleHolder(busy []child.Actor) int {
	return slices.IndexFunc(child.LockUsers, func(a child.Actor) bool { return !slices.Contains(busy, a) && d.child.Holds(a) })
}

// release tells a holder to unlock. In the reentrancy scenario, a writer must first lock once more.
func (d *runner) release(a child.Actor) error {
	if d.scenario == Reentrancy && !d.child.Reading(a) {
		if err := d.reenter(a); err != nil {
			return err
		}
	}
	d.send(a, unlock)
	return nil
}

func (d *runner) busy() []child.Actor {
	return slices.DeleteFunc(slices.Clone(child.LockUsers), d.child.Idle)
}

func (d *runner) idle(actors ...child.Actor) func() bool {
	return func() bool { return !slices.ContainsFunc(actors, func(a child.Actor) bool { return !d.child.Idle(a) }) }
}

// remark adds to the result's note.
func (d *runner) remark(format string, args ...any) {
	if d.result.Note != "" {
		d.result.Note += "; "
	}
	d.result.Note += fmt.Sprintf(format, args...)
}

// needFreezing skips the scenario where no thread can be frozen.
func (d *runner) needFreezing() error {
	if d.noFreeze != nil {
		return skipped{d.noFreeze}
	}
	d.result.Technique = Sampling
	if tracer.Steps {
		d.result.Technique = Stepping
	}
	return nil
}
