//go:build cgo

package cabi_test

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

var sides = map[string]sync.Locker{"Go": section, "C": ctest.Locker{}}

func awaitSleepers(t *testing.T, n uint32) {
	t.Helper()
	testenv.Eventually(t, "waiters to sleep", func() bool { return state.Sleep.Sleepers.Load() == n })
}

const starved = lockstate.WakeSleeper | lockstate.Claim

// sleeperClaims reports whether there is one sleeper, and it has claimed a turn.
func sleeperClaims() bool {
	return atomic.LoadUint32(&state.Section.Lock.Wanted)&starved == starved && state.Sleep.Sleepers.Load() == 1
}

// eachPair runs test for every side of holder and of waiter.
func eachPair(t *testing.T, test func(t *testing.T, holder, waiter sync.Locker)) {
	for holderName, holder := range sides {
		for waiterName, waiter := range sides {
			t.Run(holderName+" holds, "+waiterName+" waits", func(t *testing.T) { test(t, holder, waiter) })
		}
	}
}

func TestCThreadsAndGoroutinesKeepAnExactCount(t *testing.T) {
	const threads, goroutines, laps = 4, 24, 5000
	count := ctest.Count()
	*count = 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	critical.Enter()
	var counters []ctest.Thread
	for range threads {
		counters = append(counters, ctest.StartCounting(math.MaxInt64))
	}
	var group sync.WaitGroup
	for range goroutines {
		group.Go(func() {
			for lap := range laps {
				switch {
				case lap%4 == 1 && section.TryLock():
				case lap%4 == 2 && section.TryLockFor(50*time.Microsecond):
				case lap%4 == 3 && section.LockContext(ctx) == nil:
				default:
					critical.Enter()
				}
				before := *count
				if lap%500 == 0 {
					runtime.Gosched()
				}
				*count = before + 1
				critical.Leave()
			}
		})
	}
	critical.Leave()

	testenv.Finishes(t, "the goroutines", group.Wait)
	want := int64(goroutines * laps)
	for _, counter := range counters {
		testenv.Eventually(t, "a C thread's laps", func() bool { return counter.Result() >= laps })
		want += counter.Stop()
	}
	assert.Equal(t, want, *count)
	assert.Zero(t, state.Sleep.Sleepers.Load())
	assertFree(t)
}

// Sleeps are bounded, so a waiter would get in even if nobody woke it.
func TestLeaveAnswersTheOtherSidesRequestForAWake(t *testing.T) {
	eachPair(t, func(t *testing.T, holder, waiter sync.Locker) {
		holder.Lock()
		done := testenv.Go(func() { waiter.Lock(); defer waiter.Unlock() })
		testenv.Eventually(t, "the waiter to claim a turn", func() bool {
			state.Sleep.Generation.Add(1) // A goroutine claims one only after a wake that came to nothing.
			return sleeperClaims()
		})
		// A waiter between two sleeps can take the lock first, and then answers itself.
		before := state.Sleep.Generation.Load()
		holder.Unlock()
		testenv.Receive(t, "the waiter", done)
		assert.NotEqual(t, before, state.Sleep.Generation.Load())
		assert.Zero(t, atomic.LoadUint32(&state.Section.Lock.Wanted)&starved)
	})
}

func TestTurnKeptForAFrozenWaiterLapses(t *testing.T) {
	eachPair(t, func(t *testing.T, holder, newcomer sync.Locker) {
		holder.Lock()
		frozen := ctest.StartWaiting(math.MaxInt64)
		for claimed := false; !claimed; {
			awaitSleepers(t, 1)
			frozen.Freeze()
			claimed = sleeperClaims()
			if !claimed {
				frozen.Thaw()
			}
		}
		holder.Unlock()
		assert.EqualValues(t, lockstate.Reserved, atomic.LoadUint32(&state.Section.Lock.Held))
		testenv.Finishes(t, "the newcomer", func() { newcomer.Lock(); defer newcomer.Unlock() })
		frozen.Thaw()
		assert.EqualValues(t, 1, frozen.Join())
	})
}

func TestTryInCTakesAReservedSection(t *testing.T) {
	atomic.StoreUint32(&state.Section.Lock.Held, lockstate.Reserved)
	assert.EqualValues(t, 1, ctest.StartTrying().Join())
}

func TestWaitersOfBothSidesGetPastAHog(t *testing.T) {
	for name, startHog := range map[string]func() (stop func()){
		"C": func() func() {
			hog := ctest.StartHogging()
			testenv.Eventually(t, "the hog", func() bool { return hog.Result() > 0 })
			return func() { hog.Stop() }
		},
		"Go": func() func() {
			var started, stop atomic.Bool
			done := testenv.Go(func() {
				for !stop.Load() {
					critical.Do(func() { started.Store(true); time.Sleep(50 * time.Microsecond) })
				}
			})
			testenv.Eventually(t, "the hog", started.Load)
			return func() { stop.Store(true); <-done }
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer startHog()()
			var group sync.WaitGroup
			for _, waiter := range sides {
				for range 4 {
					group.Go(func() {
						for range 20 {
							time.Sleep(100 * time.Microsecond)
							waiter.Lock()
							waiter.Unlock() //nolint:staticcheck // Getting in is all that is checked.
						}
					})
				}
			}
			testenv.Finishes(t, "every waiter's turns", group.Wait)
		})
	}
}

func TestParkedGoroutinesFollowACHolderWithoutCostingThreads(t *testing.T) {
	const waiters = 500
	holder := holdInC(t)
	threads := testenv.Threads()
	var group sync.WaitGroup
	entered := 0
	for range waiters {
		group.Go(func() { critical.Do(func() { entered++ }) })
	}
	testenv.Eventually(t, "all to wait", func() bool { return len(record.Waits()) >= waiters })
	assert.Less(t, testenv.Threads()-threads, waiters/5)
	holder.Stop()
	testenv.Finishes(t, "the waiters", group.Wait)
	assert.Equal(t, waiters, entered)
}

func TestTimedWaitInC(t *testing.T) {
	critical.Enter()
	for _, timeout := range []time.Duration{math.MinInt64, -1, 0, 1, 5 * time.Millisecond} {
		start := time.Now()
		assert.Zero(t, ctest.StartWaiting(timeout).Join(), timeout)
		assert.GreaterOrEqual(t, time.Since(start), timeout)
	}
	testenv.Finishes(t, "a wait", func() { assert.True(t, ctest.ErrorSurvivesWait(2*time.Millisecond)) })

	patient := ctest.StartWaiting(math.MaxInt64)
	awaitSleepers(t, 1)
	assert.Zero(t, ctest.StartWaiting(2*time.Millisecond).Join(), "one that gives up strands nobody")
	critical.Leave()
	assert.EqualValues(t, 1, patient.Join(), "the longest timeout waits")
	assert.EqualValues(t, 1, ctest.StartWaiting(-1).Join(), "a negative one tries once")
}

// This is the race that ThreadCritical was written to survive.
func TestHolderFreezesContendingCThreadsLeavesAndEntersAgain(t *testing.T) {
	const rounds = 2000
	for name, holder := range sides {
		t.Run(name, func(t *testing.T) {
			*ctest.Count() = 0
			contenders := []ctest.Thread{ctest.StartCounting(math.MaxInt64), ctest.StartCounting(math.MaxInt64)}
			for _, contender := range contenders {
				testenv.Eventually(t, "a contender to start", func() bool { return contender.Result() > 0 })
			}
			for range rounds / 50 {
				collected := testenv.Go(runtime.GC)
				testenv.Finishes(t, "fifty rounds", func() {
					for range 50 {
						freezeAndReenter(holder, contenders)
					}
				})
				testenv.Receive(t, "the collector", collected)
			}
			laps := contenders[0].Stop() + contenders[1].Stop()
			assert.Equal(t, laps+rounds, *ctest.Count())
		})
	}
}

func freezeAndReenter(holder sync.Locker, contenders []ctest.Thread) {
	holder.Lock()
	for _, contender := range contenders {
		contender.Freeze()
	}
	holder.Unlock()
	holder.Lock()
	*ctest.Count()++
	for _, contender := range contenders {
		contender.Thaw()
	}
	holder.Unlock()
}
