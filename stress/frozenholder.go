package stress

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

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
	// Each round takes the stops of Unlock or RUnlock in turn, with a different number of waiters to wake.
	tried, rounds, modes := map[uintptr]bool{}, 0, d.modes(child.Holder)
	return d.repeat(d.share, func() bool { return tracer.Steps && rounds < 2*len(modes) }, func() error {
		t := d.trial
		if r := d.config.replay; r != nil {
			rounds = r.pattern
		}
		d.trial.replay.pattern = rounds % (3 * len(modes))
		if err := d.do(child.Holder, modes[rounds%len(modes)].lock()); err != nil {
			return err
		}
		if err := d.queueBystanders(sweepPlan{bystanders: rounds / len(modes) % 3, pairing: pairing{others: d.anyMode(child.Bystander)}}, true); err != nil {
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
		bounded := (d.child.Methods(child.Contender) & boundedMethods).Each()
		if err := d.begin(child.Contender2, lockAndUnlock); err != nil || len(bounded) == 0 {
			return err
		}
		method := pick(t, bounded...)
		d.send(child.Contender, acquire(method, briefTimeout(t)))
		return d.judge(FrozenHolder, fmt.Sprintf("%v did not return, though its time was up,", method), child.Contender)
	})
}
