package stress

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/freeze"
	"github.com/threadcritical/threadcritical/internal/stage"
)

// timeouts checks the methods that may give up, with nobody frozen.
func (d *director) timeouts() error {
	if err := d.runTrial(0, d.waitInVain); err != nil {
		return err
	}
	return d.hammerForTheRest()
}

// waitInVain has each method that may give up wait for a lock that stays held, beside a
// Lock, which must not. Then the timed ones wait for a lock that comes free.
func (d *director) waitInVain() error {
	if err := d.do(stage.Holder, lock); err != nil {
		return err
	}
	d.child.Tell(stage.Bystander2, pass)
	var waiters []stage.Actor
	for i, method := range (d.child.Methods(stage.Contender) & boundedMethods).Each() {
		d.child.Tell(contenders[i], acquire(method, stage.JudgedTimeout))
		waiters = append(waiters, contenders[i])
	}
	d.result.Probes += 1 + len(waiters)
	complaint := fmt.Sprintf("The lock stayed held, and a wait of at most %v did not end", stage.JudgedTimeout)
	if err := d.expect(d.timingProperty(), 2*d.patience(), d.idle(waiters...), complaint); err != nil {
		return err
	}
	for i, method := range (d.child.Methods(stage.Contender) & timedMethods).Each() {
		d.result.Probes++
		d.child.Tell(contenders[i], acquire(method, forever))
	}
	for range 3 {
		if err := d.breathe(); err != nil {
			return err
		}
	}
	return nil
}

// signals repeats the checks that need no freezing while every player is being interrupted.
func (d *director) signals() error {
	stop := d.disturb()
	err := d.timeouts()
	d.result.Note = fmt.Sprint(len(stop()), " interruptions")
	return err
}

// stopHolder freezes the holder somewhere inside Unlock or, where that call is too quick
// to be sampled, before it.
func (d *director) stopHolder() (*walk, error) {
	if !freeze.Steps {
		return d.suspendIdle(stage.Holder)
	}
	w, err := d.startWalk(stage.Holder, unlock)
	lead := pick(d.trial, 0, d.trial.IntN(16), d.trial.IntN(64))
	for err == nil && w.stopped() && !w.asleep() && !d.atReplayedStop(w) && (w.steps <= lead || d.config.replay != nil) {
		err = d.advance(w, false)
	}
	return w, err
}

// freezeHolder checks that waits with a limit end while the holder is frozen.
// The end of each trial checks that the others recover.
func (d *director) freezeHolder() error {
	if err := d.needFreezing(); err != nil {
		return err
	}
	return d.repeat(d.share, nil, func() error {
		t := d.trial
		if err := d.do(stage.Holder, lock); err != nil {
			return err
		}
		if err := d.queueBystanders(sweepPlan{bystanders: t.IntN(3)}, true); err != nil {
			return err
		}
		w, err := d.stopHolder()
		if err != nil || !w.stopped() {
			return err
		}
		d.countProbe(w)
		if err := d.begin(stage.Contender2, pass); err != nil || d.child.Methods(stage.Contender) == stage.Lock {
			return err
		}
		method := d.anyMethod(stage.Contender, boundedMethods)
		d.child.Tell(stage.Contender, stage.Order{Op: stage.Pass, Method: method, Timeout: briefTimeout(t)})
		return d.judge(FrozenHolder, fmt.Sprintf("%v did not return, though its time was up,", method), stage.Contender)
	})
}
