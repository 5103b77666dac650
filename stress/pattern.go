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
	expires   bool         // its timeout runs out, or its context is cancelled, before it is resumed
	later     bool         // that comes after it is resumed instead, when it has gone back to waiting
	holder    mode         // if the contender is unlocking, reading means that the holder shares the lock with it
	queue     []mode       // the waiters besides the contender
	interfere interference
	bystander mode
	basic     bool // tried at every stop before the other patterns get much time
}

// An initialState is the state of the lock when the contender is stopped.
type initialState int

const (
	lockFree      initialState = iota // it is locking a free lock
	lockHeld                          // it is locking a held lock, which is unlocked at the stop
	staysHeld                         // it is locking a held lock, which stays held
	releasedEarly                     // it has just begun to wait for the lock, which has been unlocked since
	releasedLate                      // the same, but it had got as far as its sleep or its last loop
	givingUp                          // it had got as far, its time has run out, and the lock stays held
	unlocking                         // it is unlocking
)

// waited reports whether the contender is first taken to its sleep, or its last loop.
func (s initialState) waited() bool { return s == releasedLate || s == givingUp }

// An interference is what a bystander does while the contender is stopped.
type interference int

const (
	nobodyComes interference = iota
	takesLock
	goesThrough
	goesThroughAndTakesLock
	triesBriefly // and releases the lock if it gets it
)

// vary returns a copy of each pattern for each value.
func vary[T any](patterns []pattern, set func(*pattern, T), values ...T) (varied []pattern) {
	for _, p := range patterns {
		for _, value := range values {
			set(&p, value)
			varied = append(varied, p)
		}
	}
	return varied
}

// patterns lists the patterns for this lock and scenario. A replay depends on their order.
func (d *runner) patterns() []pattern {
	queues := [][]mode{nil}
	for _, first := range d.modes(child.Contender2) {
		queues = append(queues, []mode{first})
		for _, second := range d.modes(child.Contender3) {
			queues = append(queues, []mode{first, second})
		}
	}
	all := vary([]pattern{{}}, func(p *pattern, m child.Method) { p.method = m }, d.child.Methods(child.Contender).Each()...)
	all = vary(all, func(p *pattern, s initialState) { p.state = s }, lockFree, lockHeld, staysHeld, releasedEarly, releasedLate, givingUp, unlocking)
	all = vary(all, func(p *pattern, expires bool) { p.expires = expires }, false, true)
	all = vary(all, func(p *pattern, later bool) { p.later = later }, false, true)
	all = slices.DeleteFunc(all, func(p pattern) bool { return !d.suitsScenario(p) })
	all = vary(all, func(p *pattern, m mode) { p.holder = m }, d.modes(child.Holder)...)
	all = vary(all, func(p *pattern, queue []mode) { p.queue = queue }, queues...)
	all = vary(all, func(p *pattern, i interference) { p.interfere = i }, nobodyComes, takesLock, goesThrough, goesThroughAndTakesLock, triesBriefly)
	all = vary(all, func(p *pattern, m mode) { p.bystander = m }, d.modes(child.Bystander)...)
	all = slices.DeleteFunc(all, func(p pattern) bool { return !d.worthTrying(p) })
	for i, p := range all {
		all[i].basic = d.isBasic(p)
	}
	return all
}

// suitsScenario reports whether the contender's call, in p's state, can happen and is of interest.
func (d *runner) suitsScenario(p pattern) bool {
	switch {
	case p.expires && !p.method.In(timedMethods),
		p.state == givingUp && !p.expires,
		p.later && (!p.expires || d.scenario != Timeouts || p.state != releasedLate),
		p.state == releasedLate && p.method.In(tryMethods),
		(p.state == unlocking || p.state == releasedEarly) && !p.method.In(plainMethods):
		return false
	case d.scenario == Timeouts:
		return p.state == unlocking || p.expires || p.method.In(tryMethods)
	}
	return p.state != staysHeld && (p.state != lockFree || !p.expires)
}

// worthTrying rejects patterns that cannot be set up, and those that repeat another.
func (d *runner) worthTrying(p pattern) bool {
	bothRead := p.holder == reading && modeOf(p.method) == reading
	switch {
	case p.interfere == nobodyComes && p.bystander == reading,
		p.interfere == triesBriefly && d.child.Methods(child.Bystander)&p.bystander.of(boundedMethods) == 0,
		p.state == lockFree && (len(p.queue) > 0 || p.interfere == nobodyComes || p.holder == reading),
		p.state == unlocking && len(p.queue) == 0 && p.interfere == nobodyComes,
		p.state == unlocking && p.holder == reading && (!bothRead || !d.readersShare),
		bothRead && (p.state.waited() || p.state == releasedEarly): // It would not wait.
		return false
	}
	return true
}

// isBasic picks the patterns that find the common faults of each scenario.
func (d *runner) isBasic(p pattern) bool {
	if p.state == releasedEarly && d.sleeps {
		return false
	}
	plain, contender := p.method.In(plainMethods), modeOf(p.method)
	switch d.scenario {
	case LostWake:
		return d.isBasicForWakes(p)
	case Timeouts:
		blocked := contender == writing || p.holder == writing && p.bystander == writing
		taken := p.interfere == takesLock && (p.state == lockFree || p.state == releasedLate || p.state == unlocking || p.state == lockHeld && !p.expires)
		return len(p.queue) == 0 && blocked && (taken || p.state == staysHeld && p.interfere == nobodyComes)
	}
	leavesAlone := p.expires && p.state == lockHeld && p.interfere == nobodyComes
	return len(p.queue) == 0 && (leavesAlone || p.interfere == takesLock && (plain || p.state == lockFree))
}

func (d *runner) isBasicForWakes(p pattern) bool {
	switch contender := modeOf(p.method); {
	case len(p.queue) > 1:
		return false
	case p.state == unlocking:
		return p.interfere == takesLock
	case p.method.In(plainMethods):
		// A woken waiter is overtaken by a thread of the other kind.
		overtaken := p.state == releasedLate && len(p.queue) == 0 && p.interfere == takesLock && p.bystander != contender
		return p.interfere == nobodyComes || overtaken
	case !p.expires || len(p.queue) == 0 || p.interfere != nobodyComes:
		return false
	case p.state == givingUp: // A writer leaves, and the reader that it kept out must be let in.
		return contender == writing && p.holder == reading && p.queue[0] == reading
	default:
		return p.holder == writing && p.queue[0] == writing
	}
}
