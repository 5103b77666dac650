package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/petermattis/goid"
	"golang.org/x/sync/semaphore"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/critical"
)

// live can be cancelled, as a request's context can, but never is.
var live, _ = context.WithCancel(context.Background()) //nolint:govet // It lasts as long as the process.

// goidMutex is the usual reentrant lock: a goroutine id over a sync.Mutex.
type goidMutex struct {
	mu    sync.Mutex
	owner atomic.Int64
	depth int
}

func (m *goidMutex) Lock() {
	if id := goid.Get(); m.owner.Load() != id {
		m.mu.Lock()
		m.owner.Store(id)
	}
	m.depth++
}

func (m *goidMutex) AssertHeld() {
	if m.owner.Load() != goid.Get() {
		panic("not the holder")
	}
}

func (m *goidMutex) Unlock() {
	if m.owner.Load() != goid.Get() {
		panic("not the holder")
	}
	if m.depth--; m.depth == 0 {
		m.owner.Store(0)
		m.mu.Unlock()
	}
}

func (m *goidMutex) Do(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// chanLock is the usual timed or cancellable lock: a channel with one slot.
type chanLock chan struct{}

func (l chanLock) Unlock() { <-l }

func (l chanLock) LockContext(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l chanLock) TryLockFor(d time.Duration) bool {
	select {
	case l <- struct{}{}:
		return true
	default:
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case l <- struct{}{}:
		return true
	case <-timer.C:
		return false
	}
}

type semaphoreLock struct{ *semaphore.Weighted }

func (l semaphoreLock) LockContext(ctx context.Context) error { return l.Acquire(ctx, 1) }
func (l semaphoreLock) Unlock()                               { l.Release(1) }

type contextLocker interface {
	LockContext(context.Context) error
	Unlock()
}

// byContext is a sync.Locker that locks with LockContext.
type byContext struct{ contextLocker }

func (l byContext) Lock() { must(l.LockContext(live) == nil) }

type timedLocker interface {
	TryLockFor(time.Duration) bool
	Unlock()
}

// byTimeout is a sync.Locker that locks with TryLockFor.
type byTimeout struct{ timedLocker }

func (l byTimeout) Lock() { must(l.TryLockFor(time.Hour)) }

func must(ok bool) {
	if !ok {
		panic("a call failed that cannot")
	}
}

// alone returns a T that shares no cache line.
func alone[T any]() *T {
	return &new(struct {
		_     [64]byte
		value T
		_     [64]byte
	}).value
}

// A kind is a sort of lock.
type kind struct {
	name string
	make func() sync.Locker
}

var (
	mutex     = kind{"Mutex", func() sync.Locker { return alone[threadcritical.Mutex]() }}
	section   = kind{"Section", func() sync.Locker { return alone[critical.Section]() }}
	global    = kind{"global section", func() sync.Locker { return critical.Global() }}
	syncMutex = kind{"sync.Mutex", func() sync.Locker { return alone[sync.Mutex]() }}

	mutexByContext     = kind{"Mutex.LockContext", func() sync.Locker { return byContext{alone[threadcritical.Mutex]()} }}
	channelByContext   = kind{"channel", func() sync.Locker { return byContext{make(chanLock, 1)} }}
	semaphoreByContext = kind{"semaphore", func() sync.Locker { return byContext{semaphoreLock{semaphore.NewWeighted(1)}} }}

	mutexByTimeout   = kind{"Mutex.TryLockFor", func() sync.Locker { return byTimeout{alone[threadcritical.Mutex]()} }}
	channelByTimeout = kind{"channel and timer", func() sync.Locker { return byTimeout{make(chanLock, 1)} }}
)

// A load is a job that any kind of lock can do.
type load func(newLock func() sync.Locker, d time.Duration) measure.Sample

func (l load) on(kinds ...kind) []measure.Contender {
	var contenders []measure.Contender
	for _, k := range kinds {
		contenders = append(contenders, measure.Contender{Name: k.name, Run: func(d time.Duration) measure.Sample { return l(k.make, d) }})
	}
	return contenders
}

// against returns the case that sets ours beside sync.Mutex under l.
func (l load) against(group, name string, procs int, ours ...kind) measure.Case {
	return measure.Case{Group: group, Name: name, Procs: procs, Ours: l.on(ours...), Peers: l.on(syncMutex)}
}
