package threadcritical_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// frozenWaiters queues n waiters on l, which must be held. Each stops for as long
// as the test wants when it is woken. The function returned resumes them, and waits for them.
func frozenWaiters(t *testing.T, l locktest.Lock, n int, take func(locktest.Lock)) (resume func()) {
	t.Helper()
	threads, before := make([]*locktest.Thread, n), locktest.Waiters(l)
	for i := range threads {
		threads[i] = locktest.Start(t, func() { locktest.Visit(l, take) })
	}
	locktest.AwaitWaiters(t, l, before+n)
	for _, thread := range threads {
		thread.Freeze()
	}
	return func() {
		for _, thread := range threads {
			thread.Resume()
		}
		for _, thread := range threads {
			testenv.Receive(t, "a resumed waiter", thread.Done)
		}
	}
}

// parkedWaiter returns once a waiter for l is past its last look at the lock.
func parkedWaiter(t *testing.T, l locktest.Lock, take func(locktest.Lock)) <-chan struct{} {
	t.Helper()
	return locktest.GoAsleep(t, func() { locktest.Visit(l, take) })
}

// longEnoughToStarve is well past the wait after which a waiter claims a turn.
const longEnoughToStarve = 3 * time.Millisecond

func TestUnlockWakesEveryWaiterWithoutTheWatchdog(t *testing.T) {
	for _, hold := range []time.Duration{0, longEnoughToStarve} {
		t.Run(hold.String(), func(t *testing.T) {
			locktest.Each(t, func(t *testing.T, l locktest.Lock) {
				threadcritical.HoldWatchdog(t)
				for waiters := 1; waiters <= 6; waiters++ {
					release := locktest.Hold(t, l)
					done := make([]<-chan struct{}, waiters)
					for i := range done {
						done[i] = parkedWaiter(t, l, locktest.Waits()[(waiters+i)%3].Take)
					}
					time.Sleep(hold)
					release()
					for _, waiter := range done {
						testenv.Receive(t, "a waiter", waiter)
					}
				}
			})
		})
	}
}

// A lastMoment is a managed thread that calls a function just before it goes to sleep.
type lastMoment func()

func (f lastMoment) Block()        { f() }
func (lastMoment) Unblock()        {}
func (lastMoment) Suspended() bool { return false }

func TestUnlockJustBeforeTheSleepIsNoticedWithoutTheWatchdog(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		release := locktest.Hold(t, l)
		managed.SetFinder(func() managed.Thread { return lastMoment(release) })
		defer managed.SetFinder(func() managed.Thread { return nil })
		testenv.Finishes(t, "the waiter", func() { locktest.Visit(l, take) })
	})
}

func TestWaiterThatLosesTheRaceIsWokenAgainWithoutTheWatchdog(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		l.Lock()
		loser := locktest.Start(t, func() { locktest.Visit(l, take) })
		locktest.AwaitWaiters(t, l, 1)
		loser.Freeze()
		l.Unlock()
		testenv.Eventually(t, "the waiter's wake", loser.Stopped)
		require.True(t, l.TryLock())
		loser.Resume()
		locktest.AwaitWaiters(t, l, 1)
		behind := parkedWaiter(t, l, take)
		time.Sleep(longEnoughToStarve)
		l.Unlock()
		testenv.Receive(t, "the loser", loser.Done)
		testenv.Receive(t, "the waiter behind it", behind)
	})
}

func TestWaitersAreRescuedFromBehindFrozenOnes(t *testing.T) {
	for _, frozen := range []int{1, 100} {
		t.Run(strconv.Itoa(frozen), func(t *testing.T) {
			locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
				release := locktest.Hold(t, l)
				defer frozenWaiters(t, l, frozen, take)()
				others := parkedWaiter(t, l, take)
				release()
				testenv.Receive(t, "the waiter behind the frozen ones", others)
			})
		})
	}
}

func TestWaitersAreRescuedAfterAHoldThatOutlastsTheWatchdog(t *testing.T) {
	var m threadcritical.Mutex
	m.Lock()
	defer frozenWaiters(t, &m, 1, locktest.Lock.Lock)()
	others := locktest.Queue(t, &m, 3)
	locktest.AwaitNoWatchdog(t)
	m.Unlock()
	testenv.Receive(t, "the waiters behind the frozen one", others)
}

// Waking one a tick would take this test past its patience.
func TestRescueOutrunsAnyNumberOfFrozenWaiters(t *testing.T) {
	var m threadcritical.Mutex
	m.Lock()
	room := locktest.State(&m).Join()
	defer room.Leave()
	for range 100_000 {
		room.Back.Push(waitq.NewWaiter())
	}
	waiter := parkedWaiter(t, &m, locktest.Lock.Lock)
	m.Unlock()
	testenv.Receive(t, "the waiter behind the frozen ones", waiter)
}

func TestRunningGoroutineGetsALockMeantForAFrozenWaiter(t *testing.T) {
	calls := append(locktest.Calls(),
		locktest.Call{Name: "one TryLock", Take: func(l locktest.Lock) { takeOrPanic(l.TryLock()) }},
		locktest.Call{Name: "one TryLockFor(0)", Take: func(l locktest.Lock) { takeOrPanic(l.TryLockFor(0)) }},
		locktest.Call{Name: "one short TryLockFor", Take: func(l locktest.Lock) { takeOrPanic(l.TryLockFor(time.Microsecond)) }},
	)
	locktest.EachCall(t, calls, func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		release := locktest.Hold(t, l)
		heir := locktest.Start(t, func() { locktest.Visit(l, locktest.Lock.Lock) })
		time.Sleep(longEnoughToStarve)
		locktest.AwaitWaiters(t, l, 1)
		heir.Freeze()
		release()
		testenv.Eventually(t, "the heir's wake", heir.Stopped)
		testenv.Finishes(t, "a running goroutine to get the lock", func() {
			assert.NotPanics(t, func() { locktest.Visit(l, take) })
		})
		heir.Resume()
		testenv.Receive(t, "the resumed heir", heir.Done)
	})
}

func takeOrPanic(took bool) {
	if !took {
		panic("refused a lock that nobody holds")
	}
}

// On amd64 Unlock's look for a request can pass its release, and so miss one.
func TestWaiterIsRescuedWhenUnlockMissesItsRequest(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		releaseWatchdog := threadcritical.HoldWatchdog(t)
		held := &locktest.State(l).Held
		atomic.StoreUint32(held, lockstate.Locked)
		first, second := parkedWaiter(t, l, take), parkedWaiter(t, l, take)
		atomic.StoreUint32(held, lockstate.Free)
		releaseWatchdog()
		testenv.Receive(t, "the first waiter", first)
		testenv.Receive(t, "the second waiter", second)
	})
}

func TestSuspendedWaiterNeitherTakesTheLockNorNeedsTheWatchdog(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		release := locktest.Hold(t, l)
		suspended := locktest.Start(t, func() { locktest.Visit(l, take) })
		locktest.AwaitWaiters(t, l, 1)
		other := parkedWaiter(t, l, take)
		suspended.Suspend()
		release()
		testenv.Receive(t, "the other waiter", other)
		testenv.Eventually(t, "the suspended waiter to stop", suspended.Stopped)
		require.True(t, locktest.IsFree(l))
		suspended.Resume()
		testenv.Receive(t, "the resumed waiter", suspended.Done)
	})
}
