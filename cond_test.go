package threadcritical_test

import (
	"context"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// eachCond runs test for every wait, on a Cond over every kind of lock and over a sync.Mutex.
func eachCond(t *testing.T, test func(*testing.T, *threadcritical.Cond, locktest.CondWait)) {
	for name, wait := range locktest.CondWaits() {
		t.Run(name, func(t *testing.T) {
			locktest.Each(t, func(t *testing.T, l locktest.Lock) { test(t, threadcritical.NewCond(l), wait) })
			t.Run("sync.Mutex", func(t *testing.T) { test(t, &threadcritical.Cond{L: new(sync.Mutex)}, wait) })
		})
	}
}

// condWaiter starts wait by start, holding c.L, and returns once it has let go of c.L.
func condWaiter[T any](t *testing.T, c *threadcritical.Cond, start func(func()) T, wait func()) T {
	t.Helper()
	holding := make(chan struct{})
	started := start(func() {
		c.L.Lock()
		defer c.L.Unlock()
		close(holding)
		wait()
	})
	testenv.Receive(t, "the waiter's Lock", holding)
	testenv.Finishes(t, "the waiter to let go", func() {
		c.L.Lock()
		defer c.L.Unlock()
	})
	return started
}

func wokenWaiter(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) <-chan struct{} {
	t.Helper()
	return condWaiter(t, c, testenv.Go, func() { assert.True(t, wait(c)) })
}

func threadWaiter(t *testing.T, c *threadcritical.Cond, wait func()) *locktest.Thread {
	t.Helper()
	return condWaiter(t, c, func(f func()) *locktest.Thread { return locktest.Start(t, f) }, wait)
}

func TestSignalWakesOnlyTheLongestWaiter(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		locktest.Bubble(t, func(t *testing.T) {
			waiters := []<-chan struct{}{wokenWaiter(t, c, wait), wokenWaiter(t, c, wait), wokenWaiter(t, c, wait)}
			for signals := range len(waiters) + 1 {
				synctest.Wait()
				for i, waiter := range waiters {
					assert.Equal(t, i < signals, locktest.Ended(waiter), "waiter %d after %d Signals", i, signals)
				}
				c.Signal()
			}
		})
	})
}

func TestBroadcastWakesEveryWaiter(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		waiters := []<-chan struct{}{wokenWaiter(t, c, wait), wokenWaiter(t, c, wait), wokenWaiter(t, c, wait)}
		c.Broadcast()
		for _, waiter := range waiters {
			testenv.Receive(t, "a waiter", waiter)
		}
	})
}

func TestSignalAndBroadcastAreNotRemembered(t *testing.T) {
	c := threadcritical.NewCond(new(threadcritical.Mutex))
	c.L.Lock()
	for range 2 {
		c.Signal()
		c.Broadcast()
		require.False(t, c.WaitFor(time.Millisecond))
	}
}

func TestHugeTimeoutWaitsForTheSignal(t *testing.T) {
	c := threadcritical.NewCond(new(threadcritical.Mutex))
	for _, d := range locktest.HugeTimeouts() {
		done := locktest.GoAsleep(t, func() {
			c.L.Lock()
			defer c.L.Unlock()
			assert.True(t, c.WaitFor(d), d)
		})
		c.Signal()
		testenv.Receive(t, "the waiter", done)
	}
}

// A hookedLocker calls a function just after each release.
type hookedLocker struct {
	sync.Mutex
	afterUnlock func()
}

func (l *hookedLocker) Unlock() {
	l.Mutex.Unlock()
	l.afterUnlock()
}

func TestSignalJustAfterTheReleaseIsNotLost(t *testing.T) {
	for name, wait := range locktest.CondWaits() {
		var c threadcritical.Cond
		c.L = &hookedLocker{afterUnlock: c.Signal}
		c.L.Lock()
		testenv.Finishes(t, name, func() { assert.True(t, wait(&c)) })
	}
}

func TestCondWaitReleasesEveryLevelAndRestoresThem(t *testing.T) {
	const depth = 3
	for name, end := range map[string]func(c *threadcritical.Cond, cancel func()){
		"Signal":       func(c *threadcritical.Cond, _ func()) { c.Signal() },
		"time-out":     func(*threadcritical.Cond, func()) { time.Sleep(time.Second) },
		"cancellation": func(_ *threadcritical.Cond, cancel func()) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
				locktest.Bubble(t, func(t *testing.T) {
					c := threadcritical.NewCond(s)
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					done := testenv.Go(func() {
						for range depth {
							s.Lock()
							defer s.Unlock()
						}
						switch name {
						case "Signal":
							c.Wait()
						case "time-out":
							assert.False(t, c.WaitFor(time.Second))
						default:
							assert.ErrorIs(t, c.WaitContext(ctx), context.Canceled)
						}
						assert.Equal(t, depth, s.Depth())
					})
					synctest.Wait()
					assert.True(t, locktest.IsFree(s))
					end(c, cancel)
					<-done
				})
			})
		})
	}
}

func TestCondWaitThatGivesUpReturnsOnlyWithTheLock(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		c := threadcritical.NewCond(l)
		ctx, cancel := context.WithCancel(t.Context())
		done := condWaiter(t, c, testenv.Go, func() {
			assert.ErrorIs(t, c.WaitContext(ctx), context.Canceled)
			assert.False(t, locktest.IsFree(l))
		})
		release := locktest.Hold(t, l)
		cancel()
		locktest.AwaitWaiters(t, l, 1)
		release()
		testenv.Receive(t, "the waiter", done)
	})
}

func TestSignalThatMeetsACancelledWaiterGoesToAnother(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		ctx, cancel := context.WithCancel(t.Context())
		first := threadWaiter(t, c, func() { assert.ErrorIs(t, c.WaitContext(ctx), context.Canceled) })
		second := wokenWaiter(t, c, wait)
		first.Freeze()
		cancel()
		testenv.Eventually(t, "the first waiter to give up", first.Stopped)
		c.Signal()
		testenv.Receive(t, "the second waiter", second)
		first.Resume()
		testenv.Receive(t, "the first waiter", first.Done)
	})
}

func TestSignalThatRacesWithCancellationIsUsedExactlyOnce(t *testing.T) {
	c := threadcritical.NewCond(new(threadcritical.Mutex))
	for round := range 200 {
		ctx, cancel := context.WithCancel(t.Context())
		var firstErr error
		first := condWaiter(t, c, testenv.Go, func() { firstErr = c.WaitContext(ctx) })
		later, giveUp := context.WithCancel(t.Context())
		var secondErr error
		second := condWaiter(t, c, testenv.Go, func() { secondErr = c.WaitContext(later) })
		racers := []func(){cancel, c.Signal}
		<-locktest.Crowd(2, func(i int) { racers[(i+round)%2]() })
		giveUp()
		testenv.Receive(t, "the first waiter", first)
		testenv.Receive(t, "the second waiter", second)
		require.NotEqual(t, firstErr == nil, secondErr == nil, "first: %v, second: %v", firstErr, secondErr)
	}
}

func TestSignalAndBroadcastDoNotWaitForAFrozenWaiter(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		var frozen []*locktest.Thread
		for range 2 {
			thread := threadWaiter(t, c, func() { assert.True(t, wait(c)) })
			thread.Freeze()
			frozen = append(frozen, thread)
		}
		other := wokenWaiter(t, c, wait)
		testenv.Finishes(t, "Signal", c.Signal)
		testenv.Finishes(t, "Broadcast", c.Broadcast)
		testenv.Receive(t, "the waiter behind the frozen ones", other)
		for _, thread := range frozen {
			thread.Resume()
			testenv.Receive(t, "a resumed waiter", thread.Done)
		}
	})
}

func TestSignalPassesOverASuspendedWaiter(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		suspended := threadWaiter(t, c, func() { assert.True(t, wait(c)) })
		other := wokenWaiter(t, c, wait)
		suspended.Suspend()
		c.Signal()
		testenv.Receive(t, "the running waiter", other)
		suspended.Resume()
		testenv.Receive(t, "the resumed waiter", suspended.Done)
	})
}

// requireNoWaiterLeft checks that the next Signal is not spent on a wait that has gone.
func requireNoWaiterLeft(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
	t.Helper()
	next := wokenWaiter(t, c, wait)
	c.Signal()
	testenv.Receive(t, "the next waiter", next)
}

func TestCondWaitWithoutTheLockPanicsAndLeavesNoWaiter(t *testing.T) {
	for name, wait := range locktest.CondWaits() {
		t.Run(name, func(t *testing.T) {
			message := "threadcritical: Cond." + name + " by a goroutine that does not hold L"
			locktest.Each(t, func(t *testing.T, l locktest.Lock) {
				c := threadcritical.NewCond(l)
				require.PanicsWithValue(t, message, func() { wait(c) })
				if _, owned := l.(*critical.Section); owned {
					release := locktest.Hold(t, l)
					require.PanicsWithValue(t, message, func() { wait(c) })
					require.False(t, locktest.IsFree(l))
					release()
				}
				requireNoWaiterLeft(t, c, wait)
			})
			require.PanicsWithValue(t, "threadcritical: Cond."+name+" with no lock in L", func() { wait(new(threadcritical.Cond)) })
		})
	}
}

func TestLockerThatPanicsLeavesNoWaiter(t *testing.T) {
	for _, wait := range locktest.CondWaits() {
		l := &hookedLocker{afterUnlock: func() { panic("refused") }}
		c := threadcritical.NewCond(l)
		l.Lock()
		require.PanicsWithValue(t, "refused", func() { wait(c) })
		l.afterUnlock = func() {}
		requireNoWaiterLeft(t, c, wait)
	}
}

func TestSignalGivenToAWaitThatPanicsGoesToAnother(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		l := new(hookedLocker)
		c := threadcritical.NewCond(l)
		wait := locktest.CondWaits()["Wait"]
		var next <-chan struct{}
		l.afterUnlock = func() {
			l.afterUnlock = func() {}
			next = wokenWaiter(t, c, wait)
			c.Signal()
			panic("refused")
		}
		l.Lock()
		require.PanicsWithValue(t, "refused", c.Wait)
		testenv.Receive(t, "the next waiter", next)
	})
}

func TestCopiedCondPanicsAndLeavesTheOriginalAlone(t *testing.T) {
	c := threadcritical.NewCond(new(threadcritical.Mutex))
	waiter := wokenWaiter(t, c, locktest.CondWaits()["Wait"])
	duplicate := new(threadcritical.Cond)
	reflect.ValueOf(duplicate).Elem().Set(reflect.ValueOf(c).Elem())
	for call, f := range map[string]func(){"Signal": duplicate.Signal, "Broadcast": duplicate.Broadcast, "Wait": duplicate.Wait} {
		assert.Equal(t, "threadcritical: Cond."+call+" on a Cond that was copied", locktest.PanicOf(f))
	}
	require.False(t, locktest.Ended(waiter))
	c.Signal()
	testenv.Receive(t, "the waiter", waiter)
}

func TestSignalDuringABroadcastReachesALatecomer(t *testing.T) {
	const early = 2000
	c := threadcritical.NewCond(new(threadcritical.Mutex))
	waiting := 0
	first := make(chan struct{}, early)
	crowd := locktest.Crowd(early, func(int) {
		c.L.Lock()
		defer c.L.Unlock()
		waiting++
		c.Wait()
		first <- struct{}{}
	})
	testenv.Eventually(t, "all to wait", func() bool {
		c.L.Lock()
		defer c.L.Unlock()
		return waiting == early
	})
	broadcast := testenv.Go(c.Broadcast)
	<-first
	late := wokenWaiter(t, c, locktest.CondWaits()["Wait"])
	c.Signal()
	for _, done := range []<-chan struct{}{late, broadcast, crowd} {
		testenv.Receive(t, "every waiter", done)
	}
}

//go:noinline
func growStack(levels int) byte {
	var frame [1024]byte
	if levels > 0 {
		frame[levels] = growStack(levels - 1)
	}
	return frame[0]
}

func TestCondIsNotTakenForACopyWhenItsStackMoves(t *testing.T) {
	testenv.Finishes(t, "the calls", func() {
		var signalled, broadcast threadcritical.Cond
		for range 2 {
			signalled.Signal()
			broadcast.Broadcast()
			growStack(100)
		}
	})
}

func TestBroadcastDoesNotReachAWaiterThatItHasWoken(t *testing.T) {
	const waiters = 2000 // So many that the first waits again before the last is woken.
	for range 5 {
		var (
			c              = threadcritical.NewCond(new(threadcritical.Mutex))
			arrived, twice int
		)
		done := locktest.Crowd(waiters, func(int) {
			c.L.Lock()
			defer c.L.Unlock()
			arrived++
			if c.Wait(); c.WaitFor(5 * time.Millisecond) {
				twice++
			}
		})
		testenv.Eventually(t, "the waiters", func() bool {
			c.L.Lock()
			defer c.L.Unlock()
			return arrived == waiters
		})
		c.Broadcast()
		testenv.Receive(t, "the waiters", done)
		require.Zero(t, twice)
	}
}
