package stress

import (
	"slices"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// A shape is a family of schedules: the contender is stopped at one instruction of a
// call, others act, and it is resumed. Trials of a shape take its instructions in turn.
type shape struct {
	opening opening
	method  child.Method // the contender's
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
	lockSpun                 // it has just begun to wait for the lock, which has been unlocked since
	lockWoken                // the same, but it had got as far as its sleep or its last loop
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
	for _, method := range d.child.Methods(child.Contender).Each() {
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
		s.opening == unlocking && (s.method != child.Lock || s.queued == 0 && s.meddle == nobodyComes),
		s.expires && (s.method&timedMethods == 0 || s.opening == lockFree),
		s.opening == lockSpun && s.method != child.Lock,
		s.opening == lockWoken && s.method == child.TryLock,
		s.meddle == givesUp && d.child.Methods(child.Bystander) == child.Lock:
		return false
	}
	return true
}

func (d *director) isBasic(s shape) bool {
	if s.opening == lockSpun && d.sleeps {
		return false
	}
	if d.scenario != LostWake {
		leavesAlone := s.expires && s.opening == lockHeld && s.meddle == nobodyComes
		return s.queued == 0 && (leavesAlone || s.meddle == takesLock && (s.method == child.Lock || s.opening == lockFree))
	}
	if s.opening == unlocking {
		return s.meddle == takesLock && s.queued < 2
	}
	return s.meddle == nobodyComes && (s.method == child.Lock && s.queued < 2 || s.expires && s.queued == 1)
}
