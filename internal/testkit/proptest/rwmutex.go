package proptest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

type rwState struct{ readers, writers int }

// An rwCall changes the numbers of holders. One that changes neither is a refusal.
type rwCall struct {
	name             string
	readers, writers int
	excused          bool // A refusal that needs no holder.
}

func (c rwCall) refused() bool { return c.readers == 0 && c.writers == 0 }

func (c rwCall) byReader() bool { return strings.Contains(c.name, "RLock") }

func stepRW(s rwState, c rwCall) (bool, rwState) {
	if c.refused() {
		return c.excused || s.writers > 0 || s.readers > 0 && !c.byReader(), s
	}
	s = rwState{s.readers + c.readers, s.writers + c.writers}
	return s.readers >= 0 && (s.writers == 0 || s.writers == 1 && s.readers == 0), s
}

// forReadersAndWriters returns the subject in which each step takes an RWMutex, on either side, and releases it.
func forReadersAndWriters() Subject {
	return Subject{"RWMutex with readers", newModel(stepRW), func(tb testing.TB, h *history, p Program) {
		r := rwRun{tb: tb, h: h}
		p.each(r.step)
		r.excuseRefusals()
		assert.Zero(tb, locktest.State(&r.rw).Wanted, "a request was left behind")
		assert.True(tb, r.rw.TryRLock(), "the lock was left held")
	}}
}

type rwRun struct {
	tb      testing.TB
	h       *history
	rw      threadcritical.RWMutex
	guarded int // For the race detector to watch.
}

func (r *rwRun) step(client int, s Step) {
	do := func(c rwCall, f func()) { record(r.h, client, func() rwCall { f(); return c }) }
	if s.Variant%3 == 0 {
		if !r.take(client, s, &r.rw, rwCall{name: "Lock", writers: 1}) {
			return
		}
		r.guarded++
		s.pause()
		if s.Variant%4 != 0 {
			do(rwCall{name: "Unlock", writers: -1}, r.rw.Unlock)
			return
		}
		do(rwCall{name: "Downgrade", readers: 1, writers: -1}, r.rw.Downgrade)
	} else if !r.take(client, s, locktest.ReadSide(&r.rw), rwCall{name: "RLock", readers: 1}) {
		return
	}
	before := r.guarded
	s.pause()
	assert.Equal(r.tb, before, r.guarded)
	do(rwCall{name: "RUnlock", readers: -1}, r.rw.RUnlock)
}

func (r *rwRun) take(client int, s Step, side locktest.Lock, c rwCall) bool {
	return !record(r.h, client, func() rwCall {
		how, took := s.take(side)
		c.name += " by " + how
		if !took {
			return rwCall{name: c.name, excused: how == "LockContext"}
		}
		return c
	}).refused()
}

// excuseRefusals allows for what the history does not show: a writer holds back readers
// while it waits, and a wait that is cancelled as it wins holds the lock for a moment.
func (r *rwRun) excuseRefusals() {
	for _, other := range r.h.operations {
		o := other.Input.(rwCall)
		waitsToWrite, cancelled := strings.HasPrefix(o.name, "Lock by"), o.refused() && strings.HasSuffix(o.name, "Context")
		for i, op := range r.h.operations {
			if c := op.Input.(rwCall); c.refused() && op.Call < other.Return && other.Call < op.Return && (cancelled || waitsToWrite && c.byReader()) {
				c.excused = true
				r.h.operations[i].Input = c
			}
		}
	}
}
