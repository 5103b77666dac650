package stress

import (
	"slices"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// A pattern is a family of schedules: the contender is stopped at one instruction of a
// call, others act, and it is resumed. Trials of a pattern take its instructions in turn.
type pattern struct {
	state     initialState
	method    child.Method // the contender's
	expires   bool         // its timeout runs out before it is resumed
	queued    int          // waiters besides the contender
	interfere interference
	basic     bool // tried at every stop before the other patterns get much time
}

// An initialState is the state of the lock when the contender is stopped.
type initialState int

const (
	lockFree      initialState = iota // it is locking a free lock
	lockHeld                          // it is locking a held lock, which is unlocked at the stop
	releasedEarly                     // it has just begun to wait for the lock, which has been unlocked since
	releasedLate                      // the same, but it had got as far as its sleep or its last loop
	unlocking                         // it is unlocking
)

// An interference is what a bystander does while the contender is stopped.
type interference int

const (
	nobodyComes interference = iota
	takesLock
	goesThrough
	goesThroughAndTakesLock
	givesUp // it tries for the lock briefly, and releases it if it gets it
	interferences
)

func (d *runner) patterns() []pattern {
	var patterns []pattern
	for _, method := range d.child.Methods(child.Contender).Each() {
		for state := lockFree; state <= unlocking; state++ {
			for interfere := range interferences {
				for queued := range 3 {
					s := pattern{state: state, method: method, queued: queued, interfere: interfere}
					patterns = append(patterns, s)
					s.expires = true
					patterns = append(patterns, s)
				}
			}
		}
	}
	patterns = slices.DeleteFunc(patterns, func(s pattern) bool { return !d.worthTrying(s) })
	for i, s := range patterns {
		patterns[i].basic = d.isBasic(s)
	}
	return patterns
}

func (d *runner) worthTrying(s pattern) bool {
	switch {
	case s.state == lockFree && (s.queued > 0 || s.interfere == nobodyComes),
		s.state == unlocking && (s.method != child.Lock || s.queued == 0 && s.interfere == nobodyComes),
		s.expires && (s.method&timedMethods == 0 || s.state == lockFree),
		s.state == releasedEarly && s.method != child.Lock,
		s.state == releasedLate && s.method == child.TryLock,
		s.interfere == givesUp && d.child.Methods(child.Bystander) == child.Lock:
		return false
	}
	return true
}

func (d *runner) isBasic(s pattern) bool {
	if s.state == releasedEarly && d.sleeps {
		return false
	}
	if d.scenario != LostWake {
		leavesAlone := s.expires && s.state == lockHeld && s.interfere == nobodyComes
		return s.queued == 0 && (leavesAlone || s.interfere == takesLock && (s.method == child.Lock || s.state == lockFree))
	}
	if s.state == unlocking {
		return s.interfere == takesLock && s.queued < 2
	}
	return s.interfere == nobodyComes && (s.method == child.Lock && s.queued < 2 || s.expires && s.queued == 1)
}
