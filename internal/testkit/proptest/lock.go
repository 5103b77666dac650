package proptest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

type lockState struct{ owner, depth int }

type lockCall struct {
	name      string
	client    int
	levels    int  // Taken or, if negative, given up. 0 is a refusal.
	reentrant bool // The caller may hold the lock already.
	excused   bool // A refusal that needs no holder.
}

func stepLock(s lockState, c lockCall) (bool, lockState) {
	mine := s.depth > 0 && s.owner == c.client
	next := lockState{c.client, s.depth + c.levels}
	switch {
	case c.levels > 0:
		return s.depth == 0 || mine && c.reentrant, next
	case c.levels < 0:
		return mine && next.depth >= 0, next
	default:
		return c.excused || s.depth > 0 && !mine, s
	}
}

// ForLock returns the subject in which each step takes a lock of that kind and releases it.
func ForLock(kind locktest.Kind) Subject {
	return Subject{kind.Name, newModel(stepLock), func(tb testing.TB, h *history, p Program) {
		r := lockRun{tb: tb, h: h, l: kind.New()}
		p.each(r.step)
		r.excuseRefusals()
		assert.True(tb, locktest.IsFree(r.l), "the lock was left held")
	}}
}

type lockRun struct {
	tb      testing.TB
	h       *history
	l       locktest.Lock
	guarded int // For the race detector to watch.
}

func (r *lockRun) step(client int, s Step) {
	if !r.take(client, s, false) {
		return
	}
	r.guarded++
	if section, ok := r.l.(*critical.Section); ok && s.Variant%2 == 0 && r.take(client, Step{Call: s.Variant / 4, Limit: s.Limit}, true) {
		if s.Variant%4 == 0 {
			r.letGo(client, section, s)
		}
		assert.Equal(r.tb, 2, section.Depth())
		r.unlock(client)
	}
	s.pause()
	r.guarded++
	r.unlock(client)
}

func (r *lockRun) take(client int, s Step, again bool) bool {
	return record(r.h, client, func() lockCall {
		name, took := s.take(r.l)
		c := lockCall{name: name, client: client, reentrant: again, excused: name == "LockContext"}
		if took {
			c.levels = 1
		}
		return c
	}).levels > 0
}

// take makes the call that s chooses, and returns its name and whether it took l.
func (s Step) take(l locktest.Lock) (name string, took bool) {
	switch name = pick(s.Call, "Lock", "TryLock", "TryLockFor", "LockContext", "Lock"); name {
	case "Lock":
		l.Lock()
		return name, true
	case "TryLock":
		return name, l.TryLock()
	case "TryLockFor":
		return name, l.TryLockFor(s.limit())
	default:
		return name, locktest.Within(s.limit(), l.LockContext)
	}
}

func (r *lockRun) unlock(client int) {
	record(r.h, client, func() lockCall {
		r.l.Unlock()
		return lockCall{name: "Unlock", client: client, levels: -1}
	})
}

// letGo records Unlocked as a release and, within it, a call that takes both levels back.
func (r *lockRun) letGo(client int, section *critical.Section, s Step) {
	record(r.h, client, func() lockCall {
		record(r.h, client, func() lockCall { return lockCall{name: "Unlocked", client: client, levels: -2} })
		section.Unlocked(s.pause)
		return lockCall{name: "end of Unlocked", client: client, levels: 2}
	})
}

// excuseRefusals allows for two holds that the history does not show. A LockContext
// that is cancelled as it wins holds the lock for a moment, and Unlocked is
// recorded just before it lets go.
func (r *lockRun) excuseRefusals() {
	for _, other := range r.h.operations {
		if o := other.Input.(lockCall); o.levels != 2 && (o.name != "LockContext" || o.levels != 0) {
			continue
		}
		for i, op := range r.h.operations {
			if c := op.Input.(lockCall); c.levels == 0 && op.Call < other.Return && other.Call < op.Return {
				c.excused = true
				r.h.operations[i].Input = c
			}
		}
	}
}

// A baton uses an Auto as a lock, so that a lost Set is a hang and a doubled one breaks exclusion.
type baton struct {
	event.Auto
	never event.Manual
}

func newBaton() locktest.Lock {
	b := new(baton)
	b.Set()
	return b
}

func (b *baton) Lock()                           { b.Wait() }
func (b *baton) Unlock()                         { b.Set() }
func (b *baton) TryLock() bool                   { return b.TryWait() }
func (b *baton) TryLockFor(d time.Duration) bool { return b.WaitFor(d) }

func (b *baton) LockContext(ctx context.Context) error {
	_, err := event.WaitAny(ctx, &b.never, &b.Auto)
	return err
}
