package stress

import (
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/internal/freeze"
	"github.com/threadcritical/threadcritical/internal/stage"
)

// A shape is a family of schedules: the contender is stopped at one instruction of a
// call, others act, and it is resumed. Trials of a shape take its instructions in turn.
type shape struct {
	opening opening
	method  stage.Method // the contender's
	expires bool         // its timeout runs out before it is resumed
	queued  int          // waiters besides the contender
	meddle  meddling
	basic   bool // to be exhausted before the other shapes are tried
}

// An opening is the state of the lock when the contender is stopped.
type opening int

const (
	lockFree  opening = iota // it is locking a free lock
	lockHeld                 // it is locking a held lock, which is unlocked at the stop
	lockWoken                // it waited for the lock, which has been unlocked since
	unlocking                // it is unlocking
)

// A meddling is what a bystander does while the contender is stopped.
type meddling int

const (
	nobodyComes meddling = iota
	takesLock
	goesThrough
	goesThroughAndTakesLock
	givesUp // it tries for the lock briefly, and lets go if it gets it
	meddlings
)

func (d *director) shapes() []shape {
	var shapes []shape
	for _, method := range d.child.Methods(stage.Contender).Each() {
		for opening := lockFree; opening <= unlocking; opening++ {
			for meddle := range meddlings {
				for queued := range 3 {
					s := shape{opening: opening, method: method, queued: queued, meddle: meddle}
					shapes = append(shapes, s)
					s.expires = true
					shapes = append(shapes, s)
				}
			}
		}
	}
	shapes = slices.DeleteFunc(shapes, func(s shape) bool { return !d.worthTrying(s) })
	for i, s := range shapes {
		shapes[i].basic = d.isBasic(s)
	}
	return shapes
}

func (d *director) worthTrying(s shape) bool {
	switch {
	case s.opening == lockFree && (s.queued > 0 || s.meddle == nobodyComes),
		s.opening == unlocking && (s.method != stage.Lock || s.queued == 0 && s.meddle == nobodyComes),
		s.expires && (s.method&timedMethods == 0 || s.opening == lockFree),
		s.opening == lockWoken && s.method == stage.TryLock,
		s.meddle == givesUp && d.child.Methods(stage.Bystander) == stage.Lock:
		return false
	}
	return true
}

func (d *director) isBasic(s shape) bool {
	if d.scenario != LostWake {
		return s.meddle == takesLock && s.queued == 0 && (s.method == stage.Lock || s.opening == lockFree)
	}
	if s.opening == unlocking {
		return s.meddle == takesLock && s.queued < 2
	}
	return s.meddle == nobodyComes && (s.method == stage.Lock && s.queued < 2 || s.expires && s.queued == 1)
}

// maxToWake bounds the timeout of a contender that is to be woken before it expires.
const maxToWake = 50 * time.Millisecond

// An interleaver remembers which stops of which shapes have been tried.
type interleaver struct {
	*director
	shapes  []shape
	pending []int // shapes with stops left in this round
	tried   map[attempt]bool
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
	return d.hammerForTheRest()
}

// interleave uses most of the scenario's time, if threads can be stepped.
func (d *director) interleave() error {
	if err := d.needFreezing(); err != nil {
		d.result.Note = "not stepped: " + err.Error()
		return nil
	}
	if r := d.config.replay; !freeze.Steps || r != nil && r.hit == 0 {
		return nil
	}
	v := &interleaver{director: d, shapes: d.shapes(), toWake: 5 * time.Millisecond}
	v.startRound()
	return d.repeat(d.share*7/8, func() bool { return v.rounds == 1 && v.basicLeft() > 0 }, v.play)
}

func (v *interleaver) startRound() {
	v.rounds++
	v.tried = map[attempt]bool{}
	for i := range v.shapes {
		v.pending = append(v.pending, i)
	}
	slices.SortStableFunc(v.pending, func(a, b int) int { return rank(v.shapes[a]) - rank(v.shapes[b]) })
}

func rank(s shape) int {
	if s.basic {
		return 0
	}
	return 1
}

func (v *interleaver) basicLeft() int {
	if i := slices.IndexFunc(v.pending, func(i int) bool { return !v.shapes[i].basic }); i >= 0 {
		return i
	}
	return len(v.pending)
}

// chooseShape favours the basic shapes while any is left, but not to the exclusion of the rest.
func (v *interleaver) chooseShape() int {
	if r := v.config.replay; r != nil {
		return r.shape % len(v.shapes)
	}
	if len(v.pending) == 0 {
		v.startRound()
	}
	if basic := v.basicLeft(); basic > 0 && v.seeds.IntN(4) > 0 {
		return v.pending[v.seeds.IntN(basic)]
	}
	return v.pending[v.seeds.IntN(len(v.pending))]
}

func (v *interleaver) play() error {
	index := v.chooseShape()
	v.trial.replay.shape = index
	s := v.shapes[index]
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
		if err := v.begin(stage.Holder, unlock); err != nil {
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
	if err := v.releaseAll(); err != nil {
		return err
	}
	if err := v.settle(stage.Contender); err != nil {
		return err
	}
	// A latecomer shows a lock that has been wrongly marked free. It would also rescue a stranded waiter.
	if v.scenario != LostWake {
		if err := v.begin(stage.Bystander2, lock); err != nil {
			return err
		}
	}
	return v.finish(true)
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
	first := stage.Holder
	if s.opening == unlocking {
		first, order = stage.Contender, unlock
	}
	if s.opening == lockFree {
		return v.startWalk(stage.Contender, order)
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
	if s.opening != lockWoken {
		if err := queue(); err != nil {
			return nil, err
		}
		return v.startWalk(stage.Contender, order)
	}

	w, err := v.startWalk(stage.Contender, order)
	limit, linger := maxSweepSteps, !s.expires && t.oneIn(2)
	if !v.sleeps {
		limit = 10 + t.IntN(40)
	}
	for err == nil && w.stopped() && !w.asleep() && w.steps < limit {
		err = v.advance(w, linger)
	}
	if err == nil {
		err = queue()
	}
	if err == nil {
		err = v.begin(stage.Holder, unlock)
	}
	if err == nil && s.expires {
		v.toWake = min(time.Since(w.start), maxToWake)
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

// walkToUntried advances w to a stop that its shape has not been tried at, if there is one.
// The first round takes only the stops that other threads can tell apart, the second every
// instruction, and later ones later visits.
func (v *interleaver) walkToUntried(w *walk, shape int) (bool, error) {
	// The lesser shapes have more stops than time, so take theirs in no fixed order.
	lead := 0
	if !v.shapes[shape].basic && v.trial.oneIn(2) {
		lead = w.steps + v.trial.IntN(100)
	}
	for sleeps := 0; w.stopped() && w.steps < 2*maxSweepSteps && sleeps < 2; {
		this := attempt{shape, w.spot(), min(w.visits[w.spot()], max(v.rounds-1, 1))}
		wanted := w.asleep() || w.steps >= lead && (v.rounds > 1 || !w.stop.Equivalent)
		if v.atReplayedStop(w) || v.config.replay == nil && wanted && !v.tried[this] {
			v.tried[this] = true
			return true, nil
		}
		if w.asleep() {
			sleeps++
		}
		if err := v.advance(w, w.asleep()); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (v *interleaver) meddle(m meddling) error {
	const a = stage.Bystander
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
		v.child.Tell(a, stage.Order{Op: stage.Pass, Method: v.anyMethod(a, boundedMethods), Timeout: timeout})
		v.child.Wait(quickWait+timeout, v.idle(a))
	}
	return nil
}
