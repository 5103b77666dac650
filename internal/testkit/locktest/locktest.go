// Package locktest lets one test drive every kind of lock through every call.
package locktest

import (
	"context"
	"math"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// A Lock has the five calls that all the locks share.
type Lock interface {
	sync.Locker
	TryLock() bool
	TryLockFor(time.Duration) bool
	LockContext(context.Context) error
}

// A Kind is one kind of lock.
type Kind struct {
	Name string
	New  func() Lock // Returns a free lock; for the global section, always the same one.
}

// Kinds returns every kind of lock.
func Kinds() []Kind {
	return []Kind{
		{"Mutex", func() Lock { return new(threadcritical.Mutex) }},
		{"RWMutex", func() Lock { return new(threadcritical.RWMutex) }},
		{"Section", func() Lock { return new(critical.Section) }},
		{"Global", func() Lock { return critical.Global() }},
	}
}

// ReadSide returns the lock whose calls are those of rw's readers.
func ReadSide(rw *threadcritical.RWMutex) Lock { return (*readSide)(rw) }

type readSide threadcritical.RWMutex

func (r *readSide) rw() *threadcritical.RWMutex { return (*threadcritical.RWMutex)(r) }

func (r *readSide) Lock()                                 { r.rw().RLock() }
func (r *readSide) Unlock()                               { r.rw().RUnlock() }
func (r *readSide) TryLock() bool                         { return r.rw().TryRLock() }
func (r *readSide) TryLockFor(d time.Duration) bool       { return r.rw().TryRLockFor(d) }
func (r *readSide) LockContext(ctx context.Context) error { return r.rw().RLockContext(ctx) }

// A Call is one way to take a lock.
type Call struct {
	Name string
	Take func(Lock) // Returns holding the lock.
}

// Waits returns the calls that sleep. Their limits never run out.
func Waits() []Call {
	return []Call{
		{"Lock", Lock.Lock},
		{"TryLockFor", func(l Lock) {
			if !l.TryLockFor(math.MaxInt64) {
				panic("TryLockFor gave up before the longest timeout")
			}
		}},
		{"LockContext", func(l Lock) {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			if err := l.LockContext(ctx); err != nil {
				panic("LockContext gave up on a live context: " + err.Error())
			}
		}},
	}
}

// Calls returns [Waits], and TryLock in a loop.
func Calls() []Call {
	return append(Waits(), Call{"TryLock", func(l Lock) {
		for !l.TryLock() {
			runtime.Gosched()
		}
	}})
}

// Each runs test on every kind of lock, and checks that it leaves the lock at rest.
func Each(t *testing.T, test func(*testing.T, Lock)) {
	t.Helper()
	each(t, test)
}

// EachSection is [Each] for the reentrant locks.
func EachSection(t *testing.T, test func(*testing.T, *critical.Section)) {
	t.Helper()
	each(t, test)
}

func each[L Lock](t *testing.T, test func(*testing.T, L)) {
	t.Helper()
	for _, kind := range Kinds() {
		if l, ok := kind.New().(L); ok {
			t.Run(kind.Name, func(t *testing.T) {
				test(t, l)
				RequireAtRest(t, l)
			})
		}
	}
}

// EachCall is [Each] for every one of calls.
func EachCall(t *testing.T, calls []Call, test func(t *testing.T, l Lock, take func(Lock))) {
	t.Helper()
	for _, call := range calls {
		t.Run(call.Name, func(t *testing.T) {
			Each(t, func(t *testing.T, l Lock) { test(t, l, call.Take) })
		})
	}
}

// State returns the state of l, with which every kind of lock begins.
func State(l Lock) *lockstate.Lock { return (*lockstate.Lock)(reflect.ValueOf(l).UnsafePointer()) }

// Waiters returns how many goroutines have gone to sleep waiting for l.
func Waiters(l Lock) (n int) {
	if room := State(l).Room(); room != nil {
		n = room.Front.Len() + room.Back.Len() + room.Readers.Len()
	}
	if State(l).IsGlobal() {
		n += int(lockstate.GlobalSection().Sleep.Sleepers.Load())
	}
	return n
}

// AwaitWaiters returns once l has n waiters.
func AwaitWaiters(tb testing.TB, l Lock, n int) {
	tb.Helper()
	testenv.Eventually(tb, "the waiters to go to sleep", func() bool { return Waiters(l) == n })
}

// IsFree reports whether a goroutine other than the caller can take l at once.
func IsFree(l Lock) (free bool) {
	<-testenv.Go(func() {
		if free = l.TryLock(); free {
			l.Unlock()
		}
	})
	return free
}

// RequireAtRest fails the test unless l has no holder and no waiter, and can be taken.
func RequireAtRest(tb testing.TB, l Lock) {
	tb.Helper()
	require.Zero(tb, Waiters(l), "waiters were left behind")
	if !State(l).IsGlobal() {
		require.Zero(tb, State(l).Wanted, "a request was left behind")
		require.Nil(tb, State(l).Room(), "the room was left behind")
	}
	// Lock comes first, since TryLock would clear away a stale reservation.
	testenv.Finishes(tb, "Lock of a lock at rest", func() { Visit(l, Lock.Lock) })
	require.True(tb, IsFree(l), "the lock was left held")
	if !State(l).IsGlobal() {
		require.True(tb, reflect.ValueOf(l).Elem().IsZero(), "an idle lock differs from a new one: %+v", l)
	}
}

// Visit takes l and releases it.
func Visit(l Lock, take func(Lock)) {
	take(l)
	l.Unlock()
}

// Hold has another goroutine hold l until release is called or the test ends.
func Hold(tb testing.TB, l Lock) (release func()) {
	tb.Helper()
	held, leave := make(chan struct{}), make(chan struct{})
	left := testenv.Go(func() {
		l.Lock()
		close(held)
		<-leave
		l.Unlock()
	})
	testenv.Receive(tb, "the holder's Lock", held)
	release = sync.OnceFunc(func() {
		close(leave)
		testenv.Receive(tb, "the holder's Unlock", left)
	})
	tb.Cleanup(release)
	return release
}

// Queue puts n more waiters to sleep on l, which must be held. Each will [Visit]
// it, by the calls of [Waits] in turn. The channel is closed once all have done so.
func Queue(tb testing.TB, l Lock, n int) <-chan struct{} {
	tb.Helper()
	before, waits := Waiters(l), Waits()
	done := Crowd(n, func(i int) { Visit(l, waits[i%len(waits)].Take) })
	testenv.Eventually(tb, "the waiters to go to sleep", func() bool { return Waiters(l) >= before+n })
	return done
}

// Crowd runs f(0) to f(n-1), each on a goroutine of its own, and returns a channel
// that is closed when all have ended.
func Crowd(n int, f func(i int)) <-chan struct{} {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { f(i) })
	}
	return testenv.Go(group.Wait)
}
