package testlocks

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/futex"
)

// staleFlag's TryLock trusts a flag that is clear once the lock has passed to a queued waiter, and then blocks.
type staleFlag struct {
	busy  atomic.Bool
	inner sync.Mutex
}

func (l *staleFlag) Lock() {
	l.busy.Store(true)
	l.inner.Lock()
}

func (l *staleFlag) Unlock() {
	l.busy.Store(false)
	l.inner.Unlock()
}

func (l *staleFlag) TryLock() bool {
	if l.busy.Swap(true) {
		return false
	}
	l.inner.Lock()
	return true
}

// looksThenLocks's TryLock blocks if another thread takes the lock just after it has looked.
type looksThenLocks struct{ wakesAll }

func (l *looksThenLocks) TryLock() bool {
	if l.word.Load() != free {
		return false
	}
	l.Lock()
	return true
}

// A monitor is a mutex with a condition variable, on which the locks below keep their state.
type monitor struct {
	mu      sync.Mutex
	changed sync.Cond
}

func (m *monitor) init() { m.changed.L = &m.mu }

// update runs f under the mutex, and wakes every waiter.
func (m *monitor) update(f func()) {
	m.mu.Lock()
	f()
	m.mu.Unlock()
	m.changed.Broadcast()
}

// wakeAll cannot be missed by a waiter that is about to sleep, as a bare Broadcast can.
func (m *monitor) wakeAll() { m.update(func() {}) }

func onMonitor[T any, L interface {
	*T
	sync.Locker
	init()
}]() sync.Locker {
	l := L(new(T))
	l.init()
	return l
}

// A gate is a sound mutex, with no method that gives up.
type gate struct {
	monitor
	taken bool
}

func (l *gate) Lock()   { l.lockUnless(func() bool { return false }) }
func (l *gate) Unlock() { l.update(func() { l.taken = false }) }

func (l *gate) lockUnless(expired func() bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; l.taken; l.changed.Wait() {
		if expired() {
			return false
		}
	}
	l.taken = true
	return true
}

// missesCancel's waiter sleeps on if it is cancelled between its look at the context and its Wait.
type missesCancel struct{ gate }

func (l *missesCancel) LockContext(ctx context.Context) error {
	defer context.AfterFunc(ctx, l.changed.Broadcast)()
	if !l.lockUnless(func() bool { return ctx.Err() != nil }) {
		return ctx.Err()
	}
	return nil
}

// missesTimer does the same with a timer.
type missesTimer struct{ gate }

func (l *missesTimer) TryLockFor(d time.Duration) bool {
	deadline := time.Now().Add(d)
	defer time.AfterFunc(d, l.changed.Broadcast).Stop()
	return l.lockUnless(func() bool { return !time.Now().Before(deadline) })
}

// deadlineOnly obeys a context's deadline, but not its cancellation.
type deadlineOnly struct{ gate }

func (l *deadlineOnly) LockContext(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok {
		defer time.AfterFunc(time.Until(deadline), l.wakeAll).Stop()
		if !l.lockUnless(func() bool { return !time.Now().Before(deadline) }) {
			return context.DeadlineExceeded
		}
		return nil
	}
	l.Lock()
	return nil
}

// forgetsContext watches its context in its first wait, but not once it has been woken and overtaken.
type forgetsContext struct{ wakesAll }

func (l *forgetsContext) LockContext(ctx context.Context) error {
	for l.word.Load() != free && ctx.Err() == nil {
		futex.WaitFor(&l.word, held, 5*time.Millisecond)
	}
	if l.word.CompareAndSwap(free, held) {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	l.Lock()
	return nil
}
