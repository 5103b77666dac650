package stress

import (
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/internal/stage"
)

const (
	// A trial ends after this many stops, or probes of a sleeper: by then it is going round in circles.
	maxSweepSteps = 1000
	maxSleeps     = 4
	// Below this many probes a sweep has hardly begun, and a busy machine is given more time.
	basicProbes = 300
)

// sweep checks the suspend guarantee. The contenders run only while the holder holds
// the lock, so they can never own it, and every stop is a fair test.
func (d *director) sweep() error {
	if err := d.needFreezing(); err != nil {
		return err
	}
	return d.repeat(d.share, func() bool { return d.result.Probes < basicProbes }, d.sweepTrial)
}

// A sweepPlan says where one trial probes. A probe changes the lock's state, and so the
// contender's path: probing everywhere would keep many contenders from ever sleeping.
type sweepPlan struct {
	lead, stride int  // stops before the first probe, and between probes on average
	linger       bool // age each sleeper before probing it
	bystanders   int
	ahead        bool // the bystanders are queued before the contenders move, as well as after
}

func (d *director) planSweep() sweepPlan {
	t := d.trial
	plan := sweepPlan{
		lead:   pick(t, 0, t.IntN(30), t.IntN(150), maxSweepSteps, maxSweepSteps),
		stride: pick(t, 1, 1, 4, 16),
		linger: t.oneIn(2),
		ahead:  t.oneIn(2),
	}
	// Runs with no bystander too, or a failure to wake one would hide the other failures.
	if d.scenario == Wake || t.oneIn(3) || d.scenario == FrozenWaiters && t.oneIn(2) {
		plan.bystanders = pick(t, 1, 1, 2)
	}
	return plan
}

func (d *director) sweepTrial() error {
	t, plan := d.trial, d.planSweep()
	if err := d.do(stage.Holder, lock); err != nil {
		return err
	}
	if err := d.queueBystanders(plan, plan.ahead); err != nil {
		return err
	}
	walks, err := d.startContenders()
	if err != nil {
		return err
	}
	first := walks[0]
	for sleeps := 0; first.steps < maxSweepSteps && sleeps < maxSleeps*plan.stride; {
		if i := slices.IndexFunc(walks, func(w *walk) bool { return !w.stopped() }); i >= 0 {
			return d.finish(true) // If its call has returned, it may think that it holds the lock.
		}
		// Only an Unlock moves a sleeper on, so a sleep is always probed.
		due := first.asleep() || first.steps > plan.lead && t.oneIn(plan.stride)
		if first.asleep() {
			sleeps += plan.stride
			plan.lead = min(plan.lead, first.steps+pick(t, 0, t.IntN(100), maxSweepSteps))
		}
		if due || d.atReplayedStop(first) {
			if err := d.probe(plan, walks); err != nil {
				return err
			}
			if time.Since(d.start) > 2*d.share {
				return nil
			}
		}
		for _, w := range walks {
			if w == first || !w.asleep() || due {
				if err := d.advance(w, plan.linger); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *director) startContenders() ([]*walk, error) {
	t, count := d.trial, 1
	if d.scenario == FrozenWaiters {
		count = pick(t, 2, 3)
	}
	for _, a := range contenders[:count] {
		order := acquire(d.anyMethod(a, waitingMethods), forever)
		if t.oneIn(5) { // Sweep the way out of a wait that gives up, too.
			order = acquire(d.anyMethod(a, boundedMethods), briefTimeout(t))
		}
		w, err := d.startWalk(a, order)
		// The others start some way in, so that they are not all frozen at one instruction.
		for lead := t.IntN(60); a != stage.Contender && lead > 0 && err == nil && w.stopped() && !w.asleep(); lead-- {
			err = d.advance(w, false)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.trial.walks, nil
}

// briefTimeout runs out at some point during a walk.
func briefTimeout(t trial) time.Duration { return time.Duration(t.Int64N(int64(4 * time.Millisecond))) }

func (d *director) queueBystanders(plan sweepPlan, wanted bool) error {
	for _, a := range bystanders[:plan.bystanders] {
		if wanted && d.child.Idle(a) {
			order := stage.Order{Op: stage.Pass, Method: d.anyMethod(a, waitingMethods), Timeout: forever}
			if err := d.begin(a, order); err != nil {
				return err
			}
		}
	}
	return nil
}

// probe has the holder unlock, the bystanders go through, and the holder lock again.
func (d *director) probe(plan sweepPlan, walks []*walk) error {
	if err := d.queueBystanders(plan, true); err != nil {
		return err
	}
	// A bystander that only looked asleep was yielding, or backing off: let it get further.
	if plan.bystanders > 0 && plan.linger && (walks[0].asleep() || d.trial.oneIn(16)) {
		if err := d.breathe(); err != nil {
			return err
		}
	}
	wait := func(property Scenario, complaint string, actors ...stage.Actor) error {
		if d.scenario == property || d.scenario == FrozenWaiters && property == Release {
			d.countProbe(walks...)
		}
		if d.scenario == property || d.scenario == FrozenWaiters {
			return d.judge(d.scenario, complaint, actors...)
		}
		return d.tolerate(actors...)
	}

	d.child.Tell(stage.Holder, unlock)
	if err := wait(Release, "The holder's Unlock did not return", stage.Holder); err != nil {
		return err
	}
	if err := wait(Wake, "The lock was unlocked, but a waiter that was not frozen did not get it", bystanders[:plan.bystanders]...); err != nil {
		return err
	}
	d.child.Tell(stage.Holder, lock)
	if err := wait(Reacquire, "The lock was unlocked, but a running thread could not take it", stage.Holder); err != nil {
		return err
	}
	return d.queueBystanders(plan, plan.ahead)
}
