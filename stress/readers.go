package stress

import (
	"slices"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

// A mode is how a thread takes the lock. A lock without RLock has only writers.
type mode bool

const (
	writing mode = false
	reading mode = true
)

func modeOf(method child.Method) mode { return mode(method.In(child.ReadMethods)) }

// of returns the methods in set that take the lock in mode m.
func (m mode) of(set child.Method) child.Method {
	if m == reading {
		return set & child.ReadMethods
	}
	return set & child.WriteMethods
}

// lock returns the command that calls Lock or RLock.
func (m mode) lock() child.Command { return acquire(m.of(plainMethods), 0) }

// modes lists the modes in which a can take the lock.
func (d *runner) modes(a child.Actor) []mode {
	if child.RLock.In(d.child.Methods(a)) {
		return []mode{writing, reading}
	}
	return []mode{writing}
}

func (d *runner) anyMode(a child.Actor) mode { return pick(d.trial, d.modes(a)...) }

// learnWhetherReadersShare has every actor take the lock for reading at once. A lock need not allow
// that, but one that does must not strand a reader. It tries many times, since a lock may
// let readers share only if they happen to pick different parts of it.
func (d *runner) learnWhetherReadersShare() error {
	const tries = 20
	readers := slices.DeleteFunc(slices.Clone(child.LockUsers), func(a child.Actor) bool { return len(d.modes(a)) == 1 })
	if len(readers) < len(child.LockUsers) {
		return nil
	}
	for range tries {
		d.trial.steps = nil
		for _, a := range readers {
			// One at a time, so that a fault between readers is left for a schedule that can explain it.
			d.send(a, reading.lock())
			if waited, err := d.timeWait(d.patience()/4, d.idle(a)); err != nil {
				return err
			} else if waited >= d.patience()/4 {
				return d.finish(false)
			}
		}
		for _, a := range readers {
			if err := d.do(a, unlock); err != nil {
				return err
			}
		}
	}
	d.readersShare = true
	return nil
}

// writerHolds reports whether some actor holds the lock for writing.
func (d *runner) writerHolds() bool {
	return slices.ContainsFunc(child.LockUsers, func(a child.Actor) bool { return d.child.Holds(a) && !d.child.Reading(a) })
}

// expectReadersToJoin checks that no reader waits while only readers hold the lock and no writer wants it.
// The next RUnlock might rescue such a reader, so it is judged before that.
func (d *runner) expectReadersToJoin() error {
	if !d.readersShare || d.writerHolds() {
		return nil
	}
	// A writer that is giving up must first be gone. If it stays, that is for Timeouts to judge.
	leaving, _ := d.boundedCalls()
	if _, err := d.timeWait(d.patience()/10, d.idle(leaving...)); err != nil {
		return err
	}
	waiters := d.busy()
	notReader := func(a child.Actor) bool { return !d.child.LastCommand(a).Method.In(child.ReadMethods) }
	if slices.ContainsFunc(waiters, notReader) || d.writerHolds() {
		return nil
	}
	return d.expect(LostWake, 2*d.patience(), d.idle(waiters...), "Only readers held the lock and no writer wanted it, yet a waiting reader was not admitted")
}
