package test

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// eachOwned runs test on every kind of lock that can lie in a user's struct.
func eachOwned(t *testing.T, test func(*testing.T, locktest.Kind)) {
	for _, kind := range locktest.Kinds() {
		if !locktest.State(kind.New()).IsGlobal() {
			t.Run(kind.Name, func(t *testing.T) { test(t, kind) })
		}
	}
}

// reset writes plainly, so that the race detector sees it.
func reset(l locktest.Lock) { *locktest.State(l) = lockstate.Lock{} }

func TestIdleLockEqualsANewOneAndCanBeReset(t *testing.T) {
	eachOwned(t, func(t *testing.T, kind locktest.Kind) {
		l, calls := kind.New(), locktest.Calls()
		for round := range 60 {
			testenv.Receive(t, "the users", locktest.Crowd(4, func(i int) {
				calls[(i+round)%len(calls)].Take(l)
				time.Sleep(time.Duration(round%4) * 500 * time.Microsecond)
				l.Unlock()
			}))
			require.Equal(t, kind.New(), l)
			reset(l)
		}
		locktest.AwaitNoWatchdog(t)
	})
}

// As with sync.Mutex, the last user need not wait for the Unlock before its own to return.
func TestLastHolderMayResetTheLockWhileAnotherUnlockStillRuns(t *testing.T) {
	eachOwned(t, func(t *testing.T, kind locktest.Kind) {
		l := kind.New()
		for range 500 {
			users := 3
			testenv.Receive(t, "the users", locktest.Crowd(users, func(int) {
				l.Lock()
				runtime.Gosched()
				users--
				last := users == 0
				l.Unlock()
				if last {
					reset(l)
				}
			}))
			require.Equal(t, kind.New(), l)
		}
	})
}

func TestFieldAfterALockIsAlignedForAtomics(t *testing.T) {
	eachOwned(t, func(t *testing.T, kind locktest.Kind) {
		require.Zero(t, reflect.TypeOf(kind.New()).Elem().Size()%unsafe.Sizeof(int64(0)))
	})
}

func TestIdleLockOwnsNoMemoryAfterContention(t *testing.T) {
	locktest.SkipUnderLockcheck(t, "a lock owns its history")
	eachOwned(t, func(t *testing.T, kind locktest.Kind) {
		if !isolateWithFewPs(t) {
			return
		}
		locks := make([]locktest.Lock, scaled(20_000))
		for i := range locks {
			locks[i] = kind.New()
		}
		contend := func(locks []locktest.Lock) int64 {
			for _, l := range locks {
				l.Lock()
				done := testenv.Go(func() { locktest.Visit(l, locktest.Lock.Lock) })
				for locktest.Waiters(l) == 0 {
					runtime.Gosched()
				}
				l.Unlock()
				<-done
			}
			locktest.AwaitNoWatchdog(t)
			return locktest.LiveHeap()
		}
		before := contend(locks[:len(locks)/10]) // The runtime's own caches fill meanwhile.
		assert.Less(t, contend(locks)-before, int64(64<<10+8*len(locks)))
		runtime.KeepAlive(locks)
	})
}

func TestCopyOfAnIdleLockSharesNothingWithIt(t *testing.T) {
	eachOwned(t, func(t *testing.T, kind locktest.Kind) {
		l, duplicate := kind.New(), kind.New()
		for range 2 {
			release := locktest.Hold(t, l)
			done := locktest.Queue(t, l, 3)
			require.Zero(t, locktest.Waiters(duplicate))
			release()
			testenv.Receive(t, "the waiters", done)
			reflect.ValueOf(duplicate).Elem().Set(reflect.ValueOf(l).Elem())
		}
	})
}

// keepsTheProcessor fails unless the call that trial returns can finish without letting another
// goroutine run. One such trial settles it, since preemption can spoil any.
func keepsTheProcessor(t *testing.T, trial func() (call, finish func())) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// Under -race the scheduler shuffles, so a yield may come straight back.
	const inARow = 12
	kept := 0
	testenv.Eventually(t, "calls that do not yield", func() bool {
		call, finish := trial()
		var ran atomic.Bool
		go ran.Store(true)
		call()
		if kept++; ran.Load() {
			kept = 0
		}
		finish()
		return kept == inARow
	})
}

func TestUnlockDoesNotYieldToAWaiterThatHasMerelyWaitedLong(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		keepsTheProcessor(t, func() (func(), func()) {
			l.Lock()
			done := locktest.GoAsleep(t, func() { locktest.Visit(l, take) })
			time.Sleep(3 * time.Millisecond)
			return l.Unlock, func() { testenv.Receive(t, "the waiter", done) }
		})
	})
}

func TestTryLockNeverYields(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		keepsTheProcessor(t, func() (func(), func()) {
			atomic.StoreUint32(&locktest.State(l).Held, lockstate.Reserved)
			return func() { require.True(t, l.TryLock()) }, l.Unlock
		})
	})
}

// A pooled request may hold an event, and be reset as soon as its Wait has returned.
func TestWaiterMayResetAnEventWhileSetStillRuns(t *testing.T) {
	for _, wait := range []func(event.Event){event.Event.Wait, func(e event.Event) { e.WaitFor(time.Hour) }} {
		var (
			auto   event.Auto
			manual event.Manual
		)
		for round := range 2000 {
			set := testenv.Go(func() { auto.Set(); manual.Set() })
			if round%100 == 0 {
				time.Sleep(time.Millisecond)
			}
			locktest.Work(time.Duration(round%20) * time.Microsecond)
			wait(&auto)
			auto = event.Auto{}
			wait(&manual)
			manual = event.Manual{}
			testenv.Receive(t, "Set", set)
			require.False(t, auto.TryWait() || manual.TryWait())
		}
	}
}

func TestFinalizerAroundACondOrAnEventRunsAfterAWait(t *testing.T) {
	type owner struct {
		cond threadcritical.Cond
		auto event.Auto
	}
	var finalized atomic.Bool
	testenv.Finishes(t, "the waits", func() {
		o := &owner{cond: threadcritical.Cond{L: new(sync.Mutex)}}
		runtime.SetFinalizer(o, func(*owner) { finalized.Store(true) })
		o.cond.L.Lock()
		done := locktest.GoAsleep(t, o.cond.Wait)
		o.cond.Signal()
		<-done
		done = locktest.GoAsleep(t, o.auto.Wait)
		o.auto.Set()
		<-done
	})
	testenv.Eventually(t, "the finalizer", func() bool { runtime.GC(); return finalized.Load() })
}
