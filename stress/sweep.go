package stress

import (
	"errors"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A trial ends after this many stops, or probes of a sleeper: by then it is going round in circles.
const (
	maxSweepSteps = 1000
	maxSleeps     = 4
)

// A late trial goes further, and does not end for its sleeps until the contender has waited for lateAge.
const (
	lateAge       = 2 * longSpin
	maxLateSleeps = 4 * maxSleeps
	maxLateSteps  = 4 * maxSweepSteps
)

// A pairing says how each role takes the lock.
type pairing struct{ holder, frozen, others mode }

// behindWriter reports whether the frozen reader waits only because a writer is waiting too.
func (p pairing) behindWriter() bool { return p == pairing{reading, reading, writing} }

// pairings lists the pairings that this lock allows.
func (d *runner) pairings() (all []pairing) {
	for _, others := range d.modes(child.Bystander) {
		for _, frozen := range d.modes(child.Contender) {
			for _, holder := range d.modes(child.Holder) {
				// If readers may keep each other out, a frozen one may rightly own what another needs.
				if holder == writing || frozen == writing || d.readersShare {
					all = append(all, pairing{holder, frozen, others})
				}
			}
		}
	}
	return all
}

// A sweepPlan says where one trial probes. A probe changes the lock's state, and so the
// contender's path: probing everywhere would keep many contenders from ever sleeping.
type sweepPlan struct {
	pairing
	lead, stride int  // stops before the first probe, and between probes on average
	distinct     bool // pass over stops that other threads cannot tell from the one before
	linger       bool // confirm each sleep before probing there
	quiet        bool // and wait until every waiter is surely asleep, or in its last loop
	bystanders   int
	ahead        bool // the bystanders are queued before the contenders move, as well as after
	varied       bool // the contenders use any of their methods, not just Lock
	late         bool // probe each instruction once, to reach what a waiter does only after many tries
}

// due reports whether to probe where w stands.
func (p sweepPlan) due(t trial, w *walk) bool {
	switch {
	case w.asleep(), w.stop.Endless: // Only an Unlock moves these on.
		return true
	case p.late:
		return w.novel
	}
	return w.steps > p.lead && t.oneIn(p.stride) && (!p.distinct || !w.stop.Equivalent)
}

// over reports whether w has gone far enough, having been probed in so many sleeps and endless loops.
func (p sweepPlan) over(w *walk, sleeps, loops int) bool {
	if p.late {
		return w.steps >= maxLateSteps || loops > 1 || sleeps >= maxLateSleeps && time.Since(w.start) > lateAge
	}
	return w.steps >= maxSweepSteps || sleeps >= maxSleeps || loops > 0
}

// basicPlans come first, each with every pairing, so that a short sweep on a busy machine does not depend on luck.
var basicPlans = []sweepPlan{
	{lead: maxSweepSteps, stride: 1, linger: true, quiet: true},
	{stride: 1, distinct: true},
	{stride: 1, distinct: true, ahead: true, bystanders: 1},
	{late: true},
}

// sweep checks the suspend guarantee. The contenders run only while the holder holds
// the lock, so they can never own it, and every stop is a fair test. A frozen reader may own
// a share beside a holder that reads, but then only readers are asked to get past it.
func (d *runner) sweep() error {
	if err := d.needFreezing(); err != nil {
		return err
	}
	pairings := d.pairings()
	next, basic := 0, len(basicPlans)*len(pairings)
	if len(pairings) > 1 && d.config.replay == nil {
		d.minTrials = 2 * len(pairings) // Each is probed asleep and awake, however short the time.
	}
	// A reader behind a writer gives one probe a trial, so its stops are finished off after the first two plans.
	behindWriter := slices.IndexFunc(pairings, pairing.behindWriter)
	err := d.repeat(d.share, func() bool { return next < basic }, func() error {
		pattern, extra := next, next >= 2*len(pairings) && d.stopsBehindWriter > 0
		switch r := d.config.replay; {
		case r != nil:
			pattern = r.pattern
		case extra:
			pattern = len(pairings) + behindWriter
		case next >= basic:
			pattern = basic + next%len(pairings)
		}
		d.trial.replay.pattern = pattern
		plan := d.planSweep(pattern/len(pairings), pairings[pattern%len(pairings)])
		runOne := d.sweepTrial
		if plan.behindWriter() {
			runOne = d.probeBehindWriter
		}
		err := runOne(plan)
		if !extra && (!errors.Is(err, errAbandoned) || d.tolerated > 1 && !errors.Is(err, errRepeat)) {
			next++
		}
		return err
	})
	if len(d.covered) == 0 {
		d.remark("the waiter was only ever caught asleep")
	}
	if d.tolerated > 0 {
		d.remark("stalls that another scenario judges cut %d trials short", d.tolerated)
	}
	return err
}

// planSweep returns one of the basic plans or, for any other pattern, a random one.
func (d *runner) planSweep(pattern int, p pairing) (plan sweepPlan) {
	t := d.trial
	if pattern < len(basicPlans) {
		plan = basicPlans[pattern]
	} else {
		plan = sweepPlan{
			lead:     pick(t, 0, t.IntN(30), t.IntN(150), maxSweepSteps),
			stride:   pick(t, 1, 1, 4, 16),
			distinct: t.oneIn(3),
			linger:   t.oneIn(2),
			ahead:    t.oneIn(2),
			varied:   true,
			// Often none, or a failure to wake one would hide the other failures.
			bystanders: pick(t, 0, 0, 0, 1, 1, 2),
		}
	}
	if d.scenario == Wake || d.scenario == FrozenWaiters && pattern == 0 || p.others == reading {
		plan.bystanders = max(plan.bystanders, 1)
	}
	plan.pairing = p
	return plan
}

func (d *runner) sweepTrial(plan sweepPlan) error {
	d.trial.late, d.trial.quiet = plan.late || plan.quiet, plan.quiet
	t := d.trial
	if err := d.do(child.Holder, plan.holder.lock()); err != nil {
		return err
	}
	if err := d.queueBystanders(plan, plan.ahead); err != nil {
		return err
	}
	walks, err := d.startContenders(plan)
	if err != nil {
		return err
	}
	first, probes := walks[0], d.result.Probes
	for sleeps, loops := 0, 0; !plan.over(first, sleeps, loops); {
		if slices.ContainsFunc(walks, func(w *walk) bool { return !w.stopped() }) {
			return d.finish(true) // If its call has returned, it may think that it holds the lock.
		}
		// A trial that must run after time is up still gets a little, or it would only ever see the first stops.
		if !d.mayGoOn(time.Since(d.start)-d.share) && time.Since(first.start) > d.share/8 && d.result.Probes > probes+maxSleeps {
			return nil
		}
		due := plan.due(t, first)
		if first.stop.Endless {
			loops++
		}
		if first.asleep() {
			sleeps++
			if plan.varied {
				plan.lead = min(plan.lead, first.steps+pick(t, 0, t.IntN(100), maxSweepSteps))
			}
		}
		if due || d.atReplayedStop(first) {
			if err := d.probe(plan, walks); err != nil {
				return err
			}
		}
		for _, w := range walks {
			// A sleeper that the probe has woken may take a while to show it.
			if !w.asleep() || due {
				if err := d.advance(w, plan.linger || w.asleep()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// probeBehindWriter freezes a reader that a waiting writer keeps out of a lock that the holder reads.
// A second reader shows that the lock is closed to readers: were it open, the frozen one might own
// a share. For the same reason there is one probe, since the lock then opens.
func (d *runner) probeBehindWriter(plan sweepPlan) error {
	const witness = child.Bystander2
	d.trial.quiet = plan.quiet
	plan.bystanders, plan.ahead = 2, false
	// The round is over unless this trial gets as far as a new stop.
	skip := d.stopsBehindWriter
	d.stopsBehindWriter = 0
	err := d.do(child.Holder, reading.lock())
	if err == nil {
		err = d.begin(child.Bystander, lockAndUnlock)
	}
	if err == nil {
		err = d.confirmSleeps()
	}
	if err == nil {
		err = d.begin(witness, goThrough(child.RLock, 0))
	}
	if err == nil && d.careful {
		_, err = d.timeWait(d.patience()/4, d.idle(witness))
	}
	if err != nil || d.child.Idle(witness) {
		return err
	}
	walks, err := d.startContenders(plan)
	if err != nil {
		return err
	}
	// Trials take the distinct stops in turn, as far as the sleep.
	first, distinct := walks[0], 0
	for first.stopped() && !first.asleep() && first.steps < maxSweepSteps && !d.atReplayedStop(first) {
		if first.novel && !plan.quiet && d.config.replay == nil {
			if distinct++; distinct > skip {
				d.stopsBehindWriter = distinct
				break
			}
		}
		if err := d.advance(first, plan.linger); err != nil {
			return err
		}
	}
	if d.child.Idle(witness) || slices.ContainsFunc(walks, func(w *walk) bool { return !w.stopped() }) {
		return d.finish(true)
	}
	// The witness may only be slow, so a stall counts only in a trial that has waited long for it.
	first.doubtful = first.doubtful || !d.careful
	if err = d.probe(plan, walks); errors.Is(err, errRepeat) {
		d.stopsBehindWriter = skip
	}
	return err
}

func (d *runner) startContenders(plan sweepPlan) ([]*walk, error) {
	t, count := d.trial, 1
	if d.scenario == FrozenWaiters {
		count = pick(t, 2, 3)
	}
	for _, a := range contenders[:count] {
		w, err := d.startWalk(a, d.contenderCommand(a, plan))
		// The others start some way in, so that they are not all frozen at one instruction.
		lead := t.IntN(60)
		if plan.lead == maxSweepSteps {
			lead = 0
		}
		for ; a != child.Contender && lead > 0 && err == nil && w.stopped() && !w.asleep(); lead-- {
			err = d.advance(w, false)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.trial.walks, nil
}

func (d *runner) contenderCommand(a child.Actor, plan sweepPlan) child.Command {
	switch t := d.trial; {
	case !plan.varied:
		return plan.frozen.lock()
	case !tracer.Steps && t.oneIn(2):
		// A waiter is asleep before it can be sampled, unless it keeps giving up and coming back.
		return child.Command{Op: child.Retry, Method: d.anyMethod(a, plan.frozen, boundedMethods), Timeout: time.Microsecond}
	case t.oneIn(5): // Sweep the way out of a wait that gives up, too.
		return acquire(d.anyMethod(a, plan.frozen, boundedMethods), briefTimeout(t))
	}
	return acquire(d.anyMethod(a, plan.frozen, waitingMethods), forever)
}

// briefTimeout runs out at some point during a walk.
func briefTimeout(t trial) time.Duration { return time.Duration(t.Int64N(int64(4 * time.Millisecond))) }

func (d *runner) queueBystanders(plan sweepPlan, wanted bool) error {
	for _, a := range bystanders[:plan.bystanders] {
		if wanted && d.child.Idle(a) {
			if err := d.begin(a, goThrough(d.anyMethod(a, plan.others, waitingMethods), forever)); err != nil {
				return err
			}
		}
	}
	return nil
}

// probe has the holder unlock, the bystanders go through, and the holder lock again.
func (d *runner) probe(plan sweepPlan, walks []*walk) error {
	if err := d.queueBystanders(plan, true); err != nil {
		return err
	}
	// A bystander that only looked asleep was yielding, or backing off: let it get further.
	if plan.bystanders > 0 && plan.linger && (walks[0].asleep() || d.trial.oneIn(16)) {
		if err := d.confirmSleeps(); err != nil {
			return err
		}
	}
	wait := func(property Scenario, complaint string, actors ...child.Actor) error {
		if d.scenario == property || d.scenario == FrozenWaiters && property == Release {
			d.countProbe(walks...)
		}
		if d.scenario == property || d.scenario == FrozenWaiters {
			return d.judge(d.scenario, complaint, actors...)
		}
		return d.tolerate(actors...)
	}

	d.send(child.Holder, unlock)
	if err := wait(Release, "The holder's "+d.callName(child.Holder, unlock)+" did not return", child.Holder); err != nil {
		return err
	}
	if err := wait(Wake, "The lock was unlocked, but a waiter that was not frozen did not get it", bystanders[:plan.bystanders]...); err != nil {
		return err
	}
	d.send(child.Holder, plan.holder.lock())
	if err := wait(Reacquire, "The lock was unlocked, but a running thread could not take it", child.Holder); err != nil {
		return err
	}
	return d.queueBystanders(plan, plan.ahead)
}
