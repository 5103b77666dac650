package stress

import (
	"cmp"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// maxTimeToWake bounds the timeout of a contender that is to be woken before it expires.
const maxTimeToWake = 200 * time.Millisecond

// An interleaver remembers which stops of which patterns have been tried.
type interleaver struct {
	*runner
	patterns []pattern
	pending  []int // the patterns with untried stops in this round
	rounds   int
	tried    map[attempt]bool
	spent    map[int]time.Duration // by pattern

	// Stops to leap to, since stepping there again in each trial would take most of the time.
	latest     map[int]tracer.Stop          // by pattern, the last stop that was tried
	waitStops  map[child.Method]tracer.Stop // where each method falls asleep, or loops for good
	waitSought map[child.Method]bool        // a trial has been spent on finding that stop

	timeToWake time.Duration // what it took to walk a timed contender to its sleep and wake it
}

// An attempt is one visit to one stop, in one pattern.
type attempt struct {
	pattern  int
	location location
	visit    int
}

// interleaveThenRunFreely runs fixed schedules where threads can be stepped, and then
// lets them race freely.
func (d *runner) interleaveThenRunFreely() error {
	if err := d.interleave(); err != nil {
		return err
	}
	if d.wraparoundDue() {
		if err := d.runTrial(0, d.raceAtWraparound); err != nil {
			return err
		}
	}
	return d.runFreely()
}

// interleave uses most of the scenario's time, if threads can be stepped.
func (d *runner) interleave() error {
	if err := d.needFreezing(); err != nil {
		d.remark("not stepped: %v", err)
		return nil
	}
	if !tracer.Steps {
		return nil
	}
	if r := d.config.replay; r != nil && r.hit == 0 {
		d.result.Technique = Running
		return nil
	}
	v := &interleaver{runner: d, patterns: d.patterns(), timeToWake: 5 * time.Millisecond}
	v.spent, v.waitStops = map[int]time.Duration{}, map[child.Method]tracer.Stop{}
	v.waitSought = map[child.Method]bool{}
	v.startRound()
	return d.repeat(d.share*7/8, func() bool { return v.rounds == 1 && len(v.basicLeft()) > 0 }, v.runOne)
}

func (v *interleaver) startRound() {
	v.rounds++
	v.tried, v.latest = map[attempt]bool{}, map[int]tracer.Stop{}
	for i := range v.patterns {
		v.pending = append(v.pending, i)
	}
}

func (v *interleaver) basicLeft() []int {
	return slices.DeleteFunc(slices.Clone(v.pending), func(i int) bool { return !v.patterns[i].basic })
}

// choosePattern shares time evenly among the basic patterns while any is left, so that costly
// ones cannot crowd out cheap ones. The other patterns get the odd trial meanwhile.
func (v *interleaver) choosePattern() int {
	if r := v.config.replay; r != nil {
		return r.pattern % len(v.patterns)
	}
	if len(v.pending) == 0 {
		v.startRound()
	}
	if basic := v.basicLeft(); len(basic) > 0 && (v.result.Probes < 50 || v.seeds.IntN(4) > 0) {
		return slices.MinFunc(basic, func(a, b int) int { return cmp.Compare(v.spent[a], v.spent[b]) })
	}
	return v.pending[v.seeds.IntN(len(v.pending))]
}

// charge counts the time since start against a pattern. The first trial is not counted: it
// steps all the way to the sleep that later ones leap to, and would put the pattern last for long.
func (v *interleaver) charge(pattern int, start time.Time) {
	if v.spent[pattern] == 0 {
		v.spent[pattern] = time.Nanosecond
	} else {
		v.spent[pattern] += time.Since(start)
	}
}

func (v *interleaver) runOne() error {
	// The basic schedules go first, since a fault that they find comes with its line.
	if v.wraparoundDue() && len(v.basicLeft()) == 0 {
		return v.raceAtWraparound()
	}
	index := v.choosePattern()
	v.trial.replay.pattern = index
	s := v.patterns[index]
	defer v.charge(index, time.Now())
	// Stepping to a sleep outlasts a short timeout, so first find it without one, to leap there later.
	if _, known := v.waitStops[s.method]; s.expires && s.state == releasedLate && !known && !v.waitSought[s.method] {
		v.waitSought[s.method], s.expires = true, false
		_, err := v.open(s)
		return cmp.Or(err, errRepeat)
	}
	w, err := v.open(s)
	if err != nil {
		return err
	}
	found, err := v.walkToUntried(w, index)
	if err != nil {
		return err
	}
	if !found {
		v.pending = slices.DeleteFunc(v.pending, func(i int) bool { return i == index })
		return v.finish(true)
	}
	v.countProbe(w)
	if s.state == lockHeld {
		if err := v.begin(child.Holder, unlock); err != nil {
			return err
		}
	}
	if err := v.interfere(s.interfere); err != nil {
		return err
	}
	for s.expires && time.Since(w.start) < w.command.Timeout {
		if err := v.awaitHeartbeats(); err != nil {
			return err
		}
	}
	v.noteRace(0)
	if err := v.releaseAll(); err != nil {
		return err
	}
	if err := v.settle(child.Contender); err != nil {
		return err
	}
	if v.scenario != LostWake { // Latecomers would rescue a stranded waiter.
		if err := v.sendLatecomers(); err != nil {
			return err
		}
	}
	return v.finish(true)
}

// sendLatecomers has two more threads lock. The first gets in if the lock was wrongly marked free.
// If it was rightly free, the second gets in if a wake was left over from a waiter that gave up.
func (v *interleaver) sendLatecomers() error {
	v.noteRace(1)
	if err := v.begin(child.Bystander2, lock); err != nil || len(v.busy()) > 0 {
		return err
	}
	return v.begin(child.Holder, lock)
}

// open sets up the pattern's initial state, and starts the contender's call.
func (v *interleaver) open(s pattern) (*walk, error) {
	t := v.trial
	command := acquire(s.method, forever)
	if s.expires && s.state == lockHeld {
		command.Timeout = briefTimeout(t)
	} else if s.expires {
		command.Timeout = v.timeToWake*3/2 + briefTimeout(t)
	}
	first := child.Holder
	if s.state == unlocking {
		first, command = child.Contender, unlock
	}
	if s.state == lockFree {
		return v.startWalk(child.Contender, command)
	}
	if err := v.do(first, lock); err != nil {
		return nil, err
	}
	queue := func() error {
		for _, a := range contenders[1 : 1+s.queued] {
			if err := v.begin(a, lock); err != nil {
				return err
			}
		}
		return nil
	}
	if s.state == lockHeld || s.state == unlocking {
		if err := queue(); err != nil {
			return nil, err
		}
		return v.startWalk(child.Contender, command)
	}

	waitStop, known := v.waitStops[s.method]
	v.trial.late = s.state == releasedLate && (!known || waitStop.Endless)
	w, err := v.startWalk(child.Contender, command)
	if err == nil && s.state == releasedEarly {
		err = v.walkOn(w, 10+t.IntN(40), false)
	} else if err == nil {
		err = v.walkToWait(w, s)
	}
	if err == nil {
		err = queue()
	}
	if err == nil {
		err = v.begin(child.Holder, unlock)
	}
	if err == nil && s.expires {
		v.timeToWake = min(max(time.Since(w.start), v.timeToWake*3/4), maxTimeToWake)
		if time.Since(w.start) > command.Timeout && command.Timeout < maxTimeToWake {
			return nil, errAbandoned // It expired too soon; the next gets longer.
		}
	}
	if err == nil && w.stopped() {
		clear(w.visits)
		err = v.advance(w, true)
	}
	return w, err
}

// walkToWait advances w until it sleeps, or is in the loop that it will not leave while the lock is held.
func (v *interleaver) walkToWait(w *walk, s pattern) error {
	waitStop, known := v.waitStops[s.method]
	if known && w.stopped() {
		if err := w.leap(waitStop); err != nil {
			if !s.expires { // Or else its time may just have run out on the way.
				delete(v.waitStops, s.method)
			}
			return err
		}
		if waitStop.Endless {
			return v.walkOn(w, v.trial.IntN(20), false)
		}
	}
	// Only a sleep that lasts is worth noting: any other may be just a yield.
	linger := !known || !s.expires && v.trial.oneIn(4)
	if err := v.walkOn(w, maxLateSteps, linger); err != nil {
		return err
	}
	if w.asleep() && linger || w.stop.Endless {
		v.waitStops[s.method] = w.stop
	}
	return nil
}

// walkOn advances w by at most the given stops, as far as a sleep or an endless loop.
func (v *interleaver) walkOn(w *walk, stops int, linger bool) error {
	for ; stops > 0 && w.stopped() && !w.asleep() && !w.stop.Endless; stops-- {
		if err := v.advance(w, linger); err != nil {
			return err
		}
	}
	return nil
}

// walkToUntried advances w to a stop that its pattern has not been tried at, if there is one.
// The first round takes only the stops that other threads can tell apart, the second every
// instruction, and later ones later visits.
func (v *interleaver) walkToUntried(w *walk, pattern int) (bool, error) {
	if latest, ok := v.latest[pattern]; ok && w.stopped() {
		delete(v.latest, pattern)
		if err := w.leap(latest); err != nil {
			return false, err
		}
	}
	// The other patterns have more stops than time, so take theirs in no fixed order.
	lead := 0
	if !v.patterns[pattern].basic && v.trial.oneIn(2) {
		lead = w.steps + v.trial.IntN(100)
	}
	// A waiter that was stopped in a loop may have read the lock word before the Unlock. Its second
	// pass through the loop then differs from its first, so try each access to shared memory too.
	s := v.patterns[pattern]
	midLoop := s.state == releasedEarly || s.state == releasedLate && v.waitStops[s.method].Endless
	for sleeps, limit := 0, w.steps+2*maxSweepSteps; w.stopped() && !w.stop.Endless && w.steps < limit && sleeps < 2; {
		this := attempt{pattern, w.location(), min(w.visits[w.location()], max(v.rounds-1, 1))}
		distinct := !w.stop.Equivalent || w.novel || midLoop && w.stop.Shared
		wanted := w.asleep() || w.steps >= lead && (v.rounds > 1 || distinct)
		if v.atReplayedStop(w) || v.config.replay == nil && wanted && !v.tried[this] {
			v.tried[this] = true
			if v.config.replay == nil && v.rounds <= 2 && !w.asleep() && w.visits[w.location()] == 1 {
				v.latest[pattern] = w.stop
			}
			return true, nil
		}
		if w.asleep() && !w.doubtful {
			sleeps++
		}
		if err := v.advance(w, w.asleep()); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (v *interleaver) interfere(m interference) error {
	const a = child.Bystander
	switch m {
	case takesLock:
		return v.begin(a, lock)
	case goesThrough:
		return v.begin(a, lockAndUnlock)
	case goesThroughAndTakesLock:
		if err := v.begin(a, lockAndUnlock); err != nil || !v.child.Idle(a) {
			return err
		}
		return v.begin(a, lock)
	case givesUp:
		const timeout = 200 * time.Microsecond
		v.child.Send(a, child.Command{Op: child.LockAndUnlock, Method: v.anyMethod(a, boundedMethods), Timeout: timeout})
		v.child.Wait(quickWait+timeout, v.idle(a))
	}
	return nil
}
