package stress

import (
	"errors"
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// stormTimeout is the length of a timed wait under signals. On a busy machine they come
// milliseconds apart, and what each cuts off a wait must have time to add up.
const stormTimeout = 200 * time.Millisecond

// timeouts checks the methods that may give up, with nobody frozen.
func (d *runner) timeouts() error { return d.waitThenRunFreely(child.JudgedTimeout) }

func (d *runner) waitThenRunFreely(timeout time.Duration) error {
	if err := d.repeat(d.share/2, nil, func() error { return d.waitForHeldLock(timeout) }); err != nil {
		return err
	}
	return d.runFreely()
}

// waitForHeldLock has each method that may give up wait for a lock that stays held, beside a
// Lock, which must not. Then the timed ones wait for a lock that comes free.
func (d *runner) waitForHeldLock(timeout time.Duration) error {
	if err := d.do(child.Holder, lock); err != nil {
		return err
	}
	d.child.Send(child.Bystander2, lockAndUnlock)
	var waiters []child.Actor
	for i, method := range (d.child.Methods(child.Contender) & boundedMethods).Each() {
		d.child.Send(contenders[i], acquire(method, timeout))
		waiters = append(waiters, contenders[i])
	}
	d.result.Probes += 1 + len(waiters)
	complaint := fmt.Sprintf("The lock stayed held, and a wait of at most %v did not end", timeout)
	if err := d.expect(d.timingProperty(), timeout+2*d.patience(), d.idle(waiters...), complaint); err != nil {
		return err
	}
	for i, method := range (d.child.Methods(child.Contender) & timedMethods).Each() {
		d.result.Probes++
		d.child.Send(contenders[i], acquire(method, forever))
	}
	for range 3 {
		if err := d.awaitHeartbeats(); err != nil {
			return err
		}
	}
	return nil
}

// signals repeats the checks that need no freezing while every actor is being interrupted.
func (d *runner) signals() error {
	stop := d.interruptActors()
	err := d.waitThenRunFreely(stormTimeout)
	interruptions := len(stop())
	if err == nil && interruptions == 0 {
		return skipped{errors.New("no thread could be interrupted")}
	}
	d.remark("%d interruptions", interruptions)
	return err
}

// stopHolder freezes the holder at an untried instruction of Unlock or, where that call is
// too quick to be sampled, before it.
func (d *runner) stopHolder(tried map[uintptr]bool) (*walk, error) {
	if !tracer.Steps {
		return d.suspendIdle(child.Holder)
	}
	w, err := d.startWalk(child.Holder, unlock)
	for ; err == nil && w.stopped() && !d.atReplayedStop(w); err = d.advance(w, true) {
		if w.asleep() || d.config.replay == nil && !tried[w.stop.PC] && !w.stop.Equivalent {
			tried[w.stop.PC] = true
			break
		}
	}
	return w, err
}

// freezeHolder checks that waits with a limit end while the holder is frozen.
// The end of each trial checks that the others recover.
func (d *runner) freezeHolder() error {
	if err := d.needFreezing(); err != nil {
		return err
	}
	// Each round takes the stops of Unlock in turn, with a different number of waiters to wake.
	tried, rounds := map[uintptr]bool{}, 0
	return d.repeat(d.share, func() bool { return tracer.Steps && rounds < 2 }, func() error {
		t := d.trial
		if r := d.config.replay; r != nil {
			rounds = r.pattern
		}
		d.trial.replay.pattern = rounds % 3
		if err := d.do(child.Holder, lock); err != nil {
			return err
		}
		if err := d.queueBystanders(sweepPlan{bystanders: rounds % 3}, true); err != nil {
			return err
		}
		w, err := d.stopHolder(tried)
		if err != nil {
			return err
		}
		if w.stop.State != tracer.Frozen {
			clear(tried)
			rounds++
		}
		if !w.stopped() {
			return nil
		}
		d.countProbe(w)
		if err := d.begin(child.Contender2, lockAndUnlock); err != nil || d.child.Methods(child.Contender) == child.Lock {
			return err
		}
		method := d.anyMethod(child.Contender, boundedMethods)
		d.child.Send(child.Contender, acquire(method, briefTimeout(t)))
		return d.judge(FrozenHolder, fmt.Sprintf("%v did not return, though its time was up,", method), child.Contender)
	})
}
