package testlocks

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
)

// timedBehindGuard waits for its inner guard with no limit.
type timedBehindGuard struct{ innerGuard }

func (l *timedBehindGuard) TryLockFor(d time.Duration) bool {
	for start := time.Now(); !l.try(); runtime.Gosched() {
		if time.Since(start) >= d {
			return false
		}
	}
	return true
}

// ignoresTimeout looks at its context only before it waits.
type ignoresTimeout struct{ wakesAll }

func (l *ignoresTimeout) LockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.Lock()
	return nil
}

// wrongUnit waits a thousandth of the time.
type wrongUnit struct{ boundedSleep }

func (l *wrongUnit) TryLockFor(d time.Duration) bool {
	return l.boundedSleep.TryLockFor(time.Duration(d.Microseconds()))
}

// strayWake counts its users, and one that gives up overlooks a wake already sent to it.
type strayWake struct {
	users atomic.Int32
	wakes chan struct{}
}

func newStrayWake() sync.Locker { return &strayWake{wakes: make(chan struct{}, 8)} }

func (l *strayWake) Lock() { _ = l.LockContext(context.Background()) }

func (l *strayWake) LockContext(ctx context.Context) error {
	if l.users.Add(1) == 1 {
		return nil
	}
	select {
	case <-l.wakes:
		return nil
	case <-ctx.Done():
		l.users.Add(-1)
		return ctx.Err()
	}
}

func (l *strayWake) Unlock() {
	if l.users.Add(-1) > 0 {
		l.wakes <- struct{}{}
	}
}

// uncounted lets its owner in again, and lets go at the first Unlock.
type uncounted struct{ reentrant }

func (l *uncounted) Unlock() {
	if l.owner.CompareAndSwap(goroutine.ID(), 0) {
		l.inner.Unlock()
	}
}

// disownsLate may erase the name of its next owner.
type disownsLate struct{ reentrant }

func (l *disownsLate) Unlock() {
	if l.depth.Add(-1) == 0 {
		l.inner.Unlock()
		l.owner.Store(0)
	}
}
