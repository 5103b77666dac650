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

	// Stops to skip to, since stepping there again in each trial would take most of the time.
	latest     map[int]tracer.Stop  // by pattern, the last stop that was tried
	waitStops  map[wait]tracer.Stop // where each kind of wait falls asleep, or loops for good
	waitSought map[wait]bool        // a trial has been spent on finding that stop

	// A timeout must outlast the stepping that leads to the stop.
	timeToWake time.Duration         // what it took to walk a timed contender to its sleep and wake it
	timeToStop map[int]time.Duration // by pattern, what it took to reach the last stop
	current    attempt
}

// A wait is a method that is blocked by a kind of holder.
type wait struct {
	method child.Method
	holder mode
}

func (p pattern) wait() wait { return wait{p.method, p.holder} }

// timed reports whether the contender's wait is ended by the clock. A context is cancelled instead, which needs no guess at a time.
func (p pattern) timed() bool { return p.expires && !p.method.In(contextMethods) }

// noStop is the place in the replay of a pattern's trial that had frozen nobody yet.
const noStop = "unfrozen"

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
	if r := d.config.replay; r != nil && r.hit == 0 && r.where != noStop {
		d.result.Technique = Running
		return nil
	}
	v := &interleaver{runner: d, patterns: d.patterns(), timeToWake: 5 * time.Millisecond}
	v.spent, v.waitStops = map[int]time.Duration{}, map[wait]tracer.Stop{}
	v.waitSought, v.timeToStop = map[wait]bool{}, map[int]time.Duration{}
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
// steps all the way to the sleep that later ones skip to, and would put the pattern last for long.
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
	v.trial.replay.pattern, v.trial.replay.where = index, noStop
	s := v.patterns[index]
	defer v.charge(index, time.Now())
	// Stepping to a sleep outlasts a short timeout, so first find it without one, to skip there later.
	if _, known := v.waitStops[s.wait()]; s.timed() && s.state.waited() && !known && !v.waitSought[s.wait()] {
		v.waitSought[s.wait()], s.expires, s.state = true, false, releasedLate
		_, err := v.open(s, acquire(s.method, forever))
		return cmp.Or(err, errRepeat)
	}
	w, err := v.open(s, v.contenderCall(s, index))
	if err != nil {
		return err
	}
	found, err := v.walkToUntried(w, index)
	if err != nil {
		return err
	}
	if s.timed() && s.state == staysHeld && v.expiredOnTheWay(w, index) {
		if found {
			delete(v.tried, v.current)
		}
		return nil
	}
	if !found {
		v.pending = slices.DeleteFunc(v.pending, func(i int) bool { return i == index })
		return v.finish(true)
	}
	v.countProbe(w)
	return v.actAndResume(w, s)
}

// contenderCall returns the command that the contender is stopped in.
func (v *interleaver) contenderCall(s pattern, index int) child.Command {
	switch {
	case s.state == unlocking:
		return unlock
	case !s.expires:
		return acquire(s.method, forever)
	case !s.timed():
		return acquireUntilCancelled(s.method)
	case s.state == staysHeld:
		return acquire(s.method, 2*v.timeToStop[index]+time.Millisecond)
	case s.state.waited():
		return acquire(s.method, v.timeToWake*3/2+briefTimeout(v.trial))
	}
	return acquire(s.method, briefTimeout(v.trial))
}

// expiredOnTheWay reports whether w's timeout ran out before its stop, and makes the pattern's next one long enough.
func (v *interleaver) expiredOnTheWay(w *walk, index int) bool {
	took := time.Since(w.start)
	v.timeToStop[index] = min(took, maxTimeToWake/2)
	return took > w.command.Timeout && w.command.Timeout < maxTimeToWake
}

// actAndResume has the other threads play their parts while w is stopped, and ends the trial.
func (v *interleaver) actAndResume(w *walk, s pattern) error {
	// The lock starts its clock after the walk has started, but surely before the stop.
	clockStart := w.start
	if s.state == staysHeld {
		clockStart = time.Now()
	}
	if s.state == lockHeld {
		if err := v.begin(child.Holder, unlock); err != nil {
			return err
		}
	}
	if err := v.interfere(s.interfere, s.bystander); err != nil {
		return err
	}
	if s.expires && !s.later && s.state != givingUp {
		if err := v.expire(w, clockStart); err != nil {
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
	if s.later {
		if err := v.expire(w, clockStart); err != nil {
			return err
		}
	}
	if v.scenario != LostWake && v.scenario != Timeouts { // Latecomers would rescue a stranded waiter.
		if err := v.sendLatecomers(); err != nil {
			return err
		}
	}
	return v.finish(true)
}

// expire cancels w's context, or waits until its timeout, counted from start, is over.
func (v *interleaver) expire(w *walk, start time.Time) error {
	if w.command.Cancellable {
		return v.cancel(w.actor)
	}
	v.noteStep("the %v's time runs out", w.actor)
	for time.Since(start) < w.command.Timeout {
		if err := v.awaitHeartbeats(); err != nil {
			return err
		}
	}
	return nil
}

// sendLatecomers has two more threads lock. The first gets in if the lock was wrongly marked free.
// If it was rightly free, the second gets in if a wake was left over from a waiter that gave up.
func (v *interleaver) sendLatecomers() error {
	v.noteRace(1)
	first := writing
	if v.writerHolds() {
		first = v.anyMode(child.Bystander2)
	}
	if err := v.begin(child.Bystander2, first.lock()); err != nil || len(v.busy()) > 0 || v.child.Holds(child.Holder) {
		return err
	}
	return v.begin(child.Holder, lock)
}

// open sets up the pattern's initial state, and starts the contender's call.
func (v *interleaver) open(s pattern, call child.Command) (w *walk, err error) {
	if s.state == lockFree {
		return v.startWalk(child.Contender, call)
	}
	if s.state != unlocking || s.holder == reading {
		err = v.do(child.Holder, s.holder.lock())
	}
	if s.state == unlocking && err == nil {
		err = v.do(child.Contender, acquire(s.method, 0))
	}
	if err != nil {
		return nil, err
	}
	if s.state.waited() || s.state == releasedEarly {
		return v.openWaiting(s, call)
	}
	if err := v.queueWaiters(s); err != nil {
		return nil, err
	}
	return v.startWalk(child.Contender, call)
}

func (v *interleaver) queueWaiters(s pattern) error {
	for i, m := range s.queue {
		if err := v.begin(contenders[1+i], m.lock()); err != nil {
			return err
		}
	}
	return nil
}

// openWaiting has the contender wait for the held lock, queues the others behind it, and ends its wait.
func (v *interleaver) openWaiting(s pattern, call child.Command) (*walk, error) {
	waitStop, known := v.waitStops[s.wait()]
	v.trial.late = s.state.waited() && (!known || waitStop.Endless)
	w, err := v.startWalk(child.Contender, call)
	if err == nil && s.state == releasedEarly {
		err = v.walkOn(w, 10+v.trial.IntN(40), false)
	} else if err == nil {
		err = v.walkToWait(w, s)
	}
	if err == nil {
		err = v.queueWaiters(s)
	}
	if err == nil && s.state != givingUp {
		err = v.begin(child.Holder, unlock)
	}
	if err == nil && s.timed() {
		v.timeToWake = min(max(time.Since(w.start), v.timeToWake*3/4), maxTimeToWake)
		if time.Since(w.start) > call.Timeout && call.Timeout < maxTimeToWake {
			return nil, errAbandoned // It expired too soon; the next gets longer.
		}
	}
	if err == nil && s.state == givingUp && w.stopped() {
		err = v.expire(w, w.start)
	}
	if err == nil && w.stopped() {
		clear(w.visits)
		err = v.advance(w, true)
	}
	return w, err
}

// walkToWait advances w until it sleeps, or is in the loop that it will not leave while the lock is held.
func (v *interleaver) walkToWait(w *walk, s pattern) error {
	waitStop, known := v.waitStops[s.wait()]
	if known && w.stopped() {
		if err := w.skipTo(waitStop); err != nil {
			if !s.timed() { // Or else its time may just have run out on the way.
				delete(v.waitStops, s.wait())
			}
			return err
		}
		if waitStop.Endless {
			return v.walkOn(w, v.trial.IntN(20), false)
		}
	}
	// Only a sleep that lasts is worth noting: any other may be just a yield.
	linger := !known || !s.timed() && v.trial.oneIn(4)
	if err := v.walkOn(w, maxLateSteps, linger); err != nil {
		return err
	}
	if w.asleep() && linger || w.stop.Endless {
		v.waitStops[s.wait()] = w.stop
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
		if err := w.skipTo(latest); err != nil {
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
	midLoop := s.state == releasedEarly || s.state.waited() && v.waitStops[s.wait()].Endless
	for sleeps, limit := 0, w.steps+2*maxSweepSteps; w.stopped() && !w.stop.Endless && w.steps < limit && sleeps < 2; {
		this := attempt{pattern, w.location(), min(w.visits[w.location()], max(v.rounds-1, 1))}
		distinct := !w.stop.Equivalent || w.novel || midLoop && w.stop.Shared
		wanted := w.asleep() || w.steps >= lead && (v.rounds > 1 || distinct)
		if v.atReplayedStop(w) || v.config.replay == nil && wanted && !v.tried[this] {
			v.tried[this], v.current = true, this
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

func (v *interleaver) interfere(i interference, m mode) error {
	const a = child.Bystander
	switch i {
	case takesLock:
		return v.begin(a, m.lock())
	case goesThrough:
		return v.begin(a, goThrough(m.of(plainMethods), 0))
	case goesThroughAndTakesLock:
		if err := v.begin(a, goThrough(m.of(plainMethods), 0)); err != nil || !v.child.Idle(a) {
			return err
		}
		return v.begin(a, m.lock())
	case triesBriefly:
		v.send(a, goThrough(v.anyMethod(a, m, boundedMethods), instant))
		v.child.Wait(quickWait+instant, v.idle(a))
	}
	return nil
}
