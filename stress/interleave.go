package stress

import (
	"cmp"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// maxToWake bounds the timeout of a contender that is to be woken before it expires.
const maxToWake = 200 * time.Millisecond

// An interleaver remembers which stops of which shapes have been tried.
type interleaver struct {
	*director
	shapes  []shape
	pending []int // shapes with stops left in this round
	tried   map[attempt]bool
	spent   map[int]time.Duration // on each shape
	// Stops to leap to, since stepping there again in each trial would take most of the time.
	latest  map[int]tracer.Stop // the last that each shape was tried at
	scouted map[child.Method]bool
	beds    map[child.Method]tracer.Stop // where each method falls asleep, or loops for good
	rounds  int
	toWake  time.Duration // how long a timed contender took to be walked to its sleep and woken
}

type attempt struct {
	shape int
	spot  spot
	visit int
}

// interleaveAndHammer checks exclusion or wakes: by construction where threads can be
// stepped, and in any case by luck.
func (d *director) interleaveAndHammer() error {
	if err := d.interleave(); err != nil {
		return err
	}
	if d.owesWornLock() {
		if err := d.runTrial(0, d.hammerWornLock); err != nil {
			return err
		}
	}
	return d.hammerForTheRest()
}

// interleave uses most of the scenario's time, if threads can be stepped.
func (d *director) interleave() error {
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
	v := &interleaver{director: d, shapes: d.shapes(), toWake: 5 * time.Millisecond}
	v.spent, v.beds = map[int]time.Duration{}, map[child.Method]tracer.Stop{}
	v.scouted = map[child.Method]bool{}
	v.startRound()
	return d.repeat(d.share*7/8, func() bool { return v.rounds == 1 && len(v.basicLeft()) > 0 }, v.play)
}

func (v *interleaver) startRound() {
	v.rounds++
	v.tried, v.latest = map[attempt]bool{}, map[int]tracer.Stop{}
	for i := range v.shapes {
		v.pending = append(v.pending, i)
	}
}

func (v *interleaver) basicLeft() []int {
	return slices.DeleteFunc(slices.Clone(v.pending), func(i int) bool { return !v.shapes[i].basic })
}

// chooseShape shares time evenly among the basic shapes while any is left, so that costly
// ones cannot crowd out cheap ones. The other shapes get the odd trial meanwhile.
func (v *interleaver) chooseShape() int {
	if r := v.config.replay; r != nil {
		return r.shape % len(v.shapes)
	}
	if len(v.pending) == 0 {
		v.startRound()
	}
	if basic := v.basicLeft(); len(basic) > 0 && (v.result.Probes < 50 || v.seeds.IntN(4) > 0) {
		return slices.MinFunc(basic, func(a, b int) int { return cmp.Compare(v.spent[a], v.spent[b]) })
	}
	return v.pending[v.seeds.IntN(len(v.pending))]
}

// charge counts the time since start against a shape. Its first trial is all but free: that
// one steps to the sleep that later ones leap to, and would put the shape last for long.
func (v *interleaver) charge(shape int, start time.Time) {
	if v.spent[shape] == 0 {
		v.spent[shape] = time.Nanosecond
	} else {
		v.spent[shape] += time.Since(start)
	}
}

func (v *interleaver) play() error {
	// Not sooner: a fault that a basic schedule finds comes with its line.
	if v.owesWornLock() && len(v.basicLeft()) == 0 {
		return v.hammerWornLock()
	}
	index := v.chooseShape()
	v.trial.replay.shape = index
	s := v.shapes[index]
	defer v.charge(index, time.Now())
	// Stepping to a sleep outlasts a short timeout, so first find it without one, to leap there later.
	if _, known := v.beds[s.method]; s.expires && s.opening == lockWoken && !known && !v.scouted[s.method] {
		v.scouted[s.method], s.expires = true, false
		_, err := v.open(s)
		return cmp.Or(err, errLookAgain)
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
	if s.opening == lockHeld {
		if err := v.begin(child.Holder, unlock); err != nil {
			return err
		}
	}
	if err := v.meddle(s.meddle); err != nil {
		return err
	}
	for s.expires && time.Since(w.start) < w.order.Timeout {
		if err := v.breathe(); err != nil {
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

// sendLatecomers shows a lock that has been wrongly marked free. If the first finds it
// rightly free, a second shows a wake that was left behind for a waiter that gave up.
func (v *interleaver) sendLatecomers() error {
	v.noteRace(1)
	if err := v.begin(child.Bystander2, lock); err != nil || len(v.busy()) > 0 {
		return err
	}
	return v.begin(child.Holder, lock)
}

// open brings about the shape's opening, and starts the contender's call.
func (v *interleaver) open(s shape) (*walk, error) {
	t := v.trial
	order := acquire(s.method, forever)
	if s.expires && s.opening == lockHeld {
		order.Timeout = briefTimeout(t)
	} else if s.expires {
		order.Timeout = v.toWake*3/2 + briefTimeout(t)
	}
	first := child.Holder
	if s.opening == unlocking {
		first, order = child.Contender, unlock
	}
	if s.opening == lockFree {
		return v.startWalk(child.Contender, order)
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
	if s.opening == lockHeld || s.opening == unlocking {
		if err := queue(); err != nil {
			return nil, err
		}
		return v.startWalk(child.Contender, order)
	}

	bed, known := v.beds[s.method]
	v.trial.late = s.opening == lockWoken && (!known || bed.Endless)
	w, err := v.startWalk(child.Contender, order)
	if err == nil && s.opening == lockSpun {
		err = v.walkOn(w, 10+t.IntN(40), false)
	} else if err == nil {
		err = v.walkToBed(w, s)
	}
	if err == nil {
		err = queue()
	}
	if err == nil {
		err = v.begin(child.Holder, unlock)
	}
	if err == nil && s.expires {
		v.toWake = min(max(time.Since(w.start), v.toWake*3/4), maxToWake)
		if time.Since(w.start) > order.Timeout && order.Timeout < maxToWake {
			return nil, errAbandoned // It expired too soon; the next gets longer.
		}
	}
	if err == nil && w.stopped() {
		clear(w.visits)
		err = v.advance(w, true)
	}
	return w, err
}

// walkToBed advances w until it sleeps, or is in the loop that it will not leave while the lock is held.
func (v *interleaver) walkToBed(w *walk, s shape) error {
	bed, known := v.beds[s.method]
	if known && w.stopped() {
		if err := w.leap(bed); err != nil {
			if !s.expires { // Or else its time may just have run out on the way.
				delete(v.beds, s.method)
			}
			return err
		}
		if bed.Endless {
			return v.walkOn(w, v.trial.IntN(20), false)
		}
	}
	// Only a sleep that lasts is worth noting: any other may be just a yield.
	linger := !known || !s.expires && v.trial.oneIn(4)
	if err := v.walkOn(w, maxLateSteps, linger); err != nil {
		return err
	}
	if w.asleep() && linger || w.stop.Endless {
		v.beds[s.method] = w.stop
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

// walkToUntried advances w to a stop that its shape has not been tried at, if there is one.
// The first round takes only the stops that other threads can tell apart, the second every
// instruction, and later ones later visits.
func (v *interleaver) walkToUntried(w *walk, shape int) (bool, error) {
	if latest, ok := v.latest[shape]; ok && w.stopped() {
		delete(v.latest, shape)
		if err := w.leap(latest); err != nil {
			return false, err
		}
	}
	// The lesser shapes have more stops than time, so take theirs in no fixed order.
	lead := 0
	if !v.shapes[shape].basic && v.trial.oneIn(2) {
		lead = w.steps + v.trial.IntN(100)
	}
	// A waiter that was stopped in a loop may have looked at the lock before it was unlocked. It then
	// comes to the stop after that look twice, to different effect, so take the next one that matters too.
	s := v.shapes[shape]
	midLoop := s.opening == lockSpun || s.opening == lockWoken && v.beds[s.method].Endless
	for sleeps, limit := 0, w.steps+2*maxSweepSteps; w.stopped() && !w.stop.Endless && w.steps < limit && sleeps < 2; {
		this := attempt{shape, w.spot(), min(w.visits[w.spot()], max(v.rounds-1, 1))}
		distinct := !w.stop.Equivalent || w.novel || midLoop && w.stop.Shared
		wanted := w.asleep() || w.steps >= lead && (v.rounds > 1 || distinct)
		if v.atReplayedStop(w) || v.config.replay == nil && wanted && !v.tried[this] {
			v.tried[this] = true
			if v.config.replay == nil && v.rounds <= 2 && !w.asleep() && w.visits[w.spot()] == 1 {
				v.latest[shape] = w.stop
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

func (v *interleaver) meddle(m meddling) error {
	const a = child.Bystander
	switch m {
	case takesLock:
		return v.begin(a, lock)
	case goesThrough:
		return v.begin(a, pass)
	case goesThroughAndTakesLock:
		if err := v.begin(a, pass); err != nil || !v.child.Idle(a) {
			return err
		}
		return v.begin(a, lock)
	case givesUp:
		const timeout = 200 * time.Microsecond
		v.child.Tell(a, child.Order{Op: child.Pass, Method: v.anyMethod(a, boundedMethods), Timeout: timeout})
		v.child.Wait(quickWait+timeout, v.idle(a))
	}
	return nil
}
