package testlocks

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"

	"github.com/threadcritical/threadcritical/futex"
)

// The states of the locks that sleep on their lock word.
const (
	free = iota
	held
	contended
)

// spinning has no call in its loop, so only a signal can preempt it.
type spinning struct{ word atomic.Uint32 }

func (l *spinning) Lock() {
	for !l.word.CompareAndSwap(free, held) {
		continue
	}
}

func (l *spinning) Unlock() { l.word.Store(free) }

type yielding struct{ word atomic.Uint32 }

func (l *yielding) TryLock() bool { return l.word.CompareAndSwap(free, held) }

func (l *yielding) Lock() {
	for !l.TryLock() {
		runtime.Gosched()
	}
}

func (l *yielding) Unlock() { l.word.Store(free) }

type slowPolling struct{ spinning }

func (l *slowPolling) Lock() {
	for !l.word.CompareAndSwap(free, held) {
		time.Sleep(40 * time.Millisecond)
	}
}

type wakesAll struct{ word atomic.Uint32 }

func (l *wakesAll) Lock() {
	for !l.word.CompareAndSwap(free, held) {
		futex.Wait(&l.word, held)
	}
}

func (l *wakesAll) Unlock() {
	l.word.Store(free)
	futex.WakeAll(&l.word)
}

// boundedSleep wakes one waiter, and survives the loss of that wake because no sleep is long.
type boundedSleep struct{ word atomic.Uint32 }

func (l *boundedSleep) TryLock() bool { return l.word.CompareAndSwap(free, held) }

func (l *boundedSleep) Lock() { _ = l.LockContext(context.Background()) }

func (l *boundedSleep) TryLockFor(d time.Duration) bool { return within(d, l.LockContext) }

func (l *boundedSleep) LockContext(ctx context.Context) error {
	for !l.TryLock() {
		if err := ctx.Err(); err != nil {
			return err
		}
		futex.WaitFor(&l.word, held, 5*time.Millisecond)
	}
	return nil
}

func (l *boundedSleep) Unlock() {
	l.word.Store(free)
	futex.Wake(&l.word, 1)
}

// polledChannel is taken inside the runtime, where a harness cannot see it happen.
type polledChannel chan struct{}

func newPolledChannel() sync.Locker { return make(polledChannel, 1) }

func (l polledChannel) Lock() {
	for {
		select {
		case l <- struct{}{}:
			return
		default:
			runtime.Gosched()
		}
	}
}

func (l polledChannel) Unlock() { <-l }

type reentrant struct {
	inner wakesAll
	owner atomic.Int64
	depth atomic.Int32
}

func (l *reentrant) Lock() {
	if self := goroutine.ID(); l.owner.Load() != self {
		l.inner.Lock()
		l.owner.Store(self)
	}
	l.depth.Add(1)
}

func (l *reentrant) Unlock() {
	if l.depth.Add(-1) == 0 {
		l.owner.Store(0)
		l.inner.Unlock()
	}
}
