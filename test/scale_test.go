package test

import (
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// isolateWithFewPs gives the test a process whose thread count is its own, and
// owes nothing to the number of cores.
func isolateWithFewPs(t *testing.T) bool {
	return testenv.Isolate(t, "GOMAXPROCS="+strconv.Itoa(min(runtime.GOMAXPROCS(0), 16)), testenv.PromptExit)
}

// scaled cuts n down where a goroutine is dear. It stays above the bounds on threads.
func scaled(n int) int {
	if locktest.Race || testenv.Emulated() {
		return n / 20
	}
	return n
}

func TestHundredThousandWaitersNeedUnderAHundredThreads(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		if !isolateWithFewPs(t) {
			return
		}
		release := locktest.Hold(t, l)
		done := locktest.Queue(t, l, scaled(100_000))
		release()
		testenv.Receive(t, "every waiter", done)
		t.Logf("%d threads", testenv.Threads())
		require.Less(t, testenv.Threads(), 100)
	})
}

func TestTwentyThousandContendedLocksNeedUnderFiveHundredThreads(t *testing.T) {
	for _, kind := range locktest.Kinds() {
		if locktest.State(kind.New()).IsGlobal() {
			continue
		}
		t.Run(kind.Name, func(t *testing.T) {
			if !isolateWithFewPs(t) {
				return
			}
			locks, waits := make([]locktest.Lock, scaled(20_000)), locktest.Waits()
			for i := range locks {
				locks[i] = kind.New()
				locks[i].Lock()
			}
			done := locktest.Crowd(len(locks), func(i int) { locktest.Visit(locks[i], waits[i%len(waits)].Take) })
			for _, l := range locks {
				locktest.AwaitWaiters(t, l, 1)
			}
			for _, l := range locks {
				l.Unlock()
			}
			testenv.Receive(t, "every waiter", done)
			t.Logf("%d threads", testenv.Threads())
			require.Less(t, testenv.Threads(), 500)
		})
	}
}

func TestCondWaitersNeedNoThreadEach(t *testing.T) {
	if !isolateWithFewPs(t) {
		return
	}
	waiters, waiting := scaled(10_000), 0
	c := threadcritical.NewCond(critical.Global())
	waits := slices.Collect(maps.Values(locktest.CondWaits()))
	done := locktest.Crowd(waiters, func(i int) {
		critical.Do(func() {
			waiting++
			assert.True(t, waits[i%len(waits)](c))
		})
	})
	testenv.Eventually(t, "every waiter", func() (all bool) {
		critical.Do(func() { all = waiting == waiters })
		return all
	})
	c.Broadcast()
	testenv.Receive(t, "every waiter's wake", done)
	require.Less(t, testenv.Threads(), 100)
}

func TestLockAtRestKeepsNoGoroutine(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		if !isolateWithFewPs(t) {
			return
		}
		before := runtime.NumGoroutine()
		l.Lock()
		done := locktest.Queue(t, l, 6)
		l.Unlock()
		testenv.Receive(t, "the waiters", done)
		testenv.Eventually(t, "every goroutine to end", func() bool { return runtime.NumGoroutine() <= before })
	})
}

func TestWatchdogEndsDuringALongHold(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		release := locktest.Hold(t, l)
		done := locktest.Queue(t, l, 6)
		locktest.AwaitNoWatchdog(t)
		release()
		testenv.Receive(t, "the waiters", done)
	})
}

func TestHundredThousandReadersAreLetInByOneUnlockOnFewThreads(t *testing.T) {
	if !isolateWithFewPs(t) {
		return
	}
	var (
		rw     threadcritical.RWMutex
		inside sync.WaitGroup
	)
	n, waits := scaled(100_000), locktest.Waits()
	inside.Add(n)
	rw.Lock()
	done := locktest.Crowd(n, func(i int) {
		waits[i%len(waits)].Take(locktest.ReadSide(&rw))
		defer rw.RUnlock()
		inside.Done()
		inside.Wait()
	})
	locktest.AwaitWaiters(t, &rw, n)
	rw.Unlock()
	testenv.Receive(t, "every reader to be inside at once", done)
	require.Less(t, testenv.Threads(), 100)
}
