package threadcritical_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestLimitsFollowTheBubblesClock(t *testing.T) {
	locktest.EachFutile(t, func(t *testing.T, futile locktest.Futile) {
		locktest.Bubble(t, func(t *testing.T) {
			wait := futile.New(t)
			for _, d := range []time.Duration{1, time.Second, 150 * time.Minute} {
				start := time.Now()
				require.False(t, wait(d))
				require.Equal(t, d, time.Since(start))
			}
		})
	})
}

func TestTimedWaitInABubbleGetsTheLockWhenItsHolderWakes(t *testing.T) {
	locktest.EachCall(t, locktest.Waits()[1:], func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		locktest.Bubble(t, func(t *testing.T) {
			start := time.Now()
			time.AfterFunc(time.Minute, locktest.Hold(t, l))
			locktest.Visit(l, take)
			require.Equal(t, time.Minute, time.Since(start))
		})
	})
}

// As with sync.Mutex, the holder may be outside, so the bubble must not think itself deadlocked.
func TestWaiterInABubbleWaitsForAHolderOutside(t *testing.T) {
	waits := locktest.Waits()
	locktest.EachCall(t, []locktest.Call{waits[0], waits[2]}, func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		release := locktest.Hold(t, l)
		released := testenv.Go(func() {
			locktest.AwaitWaiters(t, l, 1)
			time.Sleep(10 * time.Millisecond)
			release()
		})
		locktest.Bubble(t, func(*testing.T) { locktest.Visit(l, take) })
		<-released
	})
}

func TestLockStopsTheBubblesClockAsSyncMutexDoes(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		var fired atomic.Bool
		release := locktest.Hold(t, l)
		released := testenv.Go(func() {
			defer release()
			locktest.AwaitWaiters(t, l, 1)
			time.Sleep(5 * time.Millisecond)
			assert.False(t, fired.Load())
		})
		locktest.Bubble(t, func(*testing.T) {
			defer time.AfterFunc(time.Second, func() { fired.Store(true) }).Stop()
			locktest.Visit(l, locktest.Lock.Lock)
		})
		<-released
	})
}

func TestWaiterOutsideWaitsForAHolderInABubble(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		locktest.AwaitNoWatchdog(t)
		held, mayLeave := make(chan struct{}), make(chan struct{})
		bubble := testenv.Go(func() {
			inOwnBubble(t, func(*testing.T) {
				l.Lock()
				defer l.Unlock()
				close(held)
				<-mayLeave
			})
		})
		testenv.Receive(t, "the holder", held)
		first, second := parkedWaiter(t, l, take), parkedWaiter(t, l, take)
		close(mayLeave)
		for _, done := range []<-chan struct{}{first, second, bubble} {
			testenv.Receive(t, "the waiters and the bubble", done)
		}
	})
}

// inOwnBubble may be called from several goroutines at once.
func inOwnBubble(t *testing.T, test func(*testing.T)) {
	t.Run("bubble", func(t *testing.T) { locktest.Bubble(t, test) })
}

// A bubble that ended with a goroutine of the lock's still in it would panic.
func TestBubblesAndGoroutinesOutsideShareOneLock(t *testing.T) {
	const groups, rounds = 4, 40
	for name, firstBubble := range map[string]int{"bubbles alone": 0, "with goroutines outside": 1} {
		t.Run(name, func(t *testing.T) {
			locktest.Each(t, func(t *testing.T, l locktest.Lock) {
				calls, count := locktest.Calls(), 0
				// A bubble's clock can outrun any timeout while the holder is elsewhere.
				calls[1].Take = func(l locktest.Lock) {
					for !l.TryLockFor(time.Second) {
					}
				}
				contend := func(*testing.T) {
					<-locktest.Crowd(len(calls), func(i int) {
						for range rounds {
							calls[i].Take(l)
							before := count
							runtime.Gosched()
							count = before + 1
							l.Unlock()
						}
					})
				}
				testenv.Receive(t, "every group", locktest.Crowd(groups, func(group int) {
					if group < firstBubble {
						contend(t)
					} else {
						inOwnBubble(t, contend)
					}
				}))
				require.Equal(t, groups*len(calls)*rounds, count)
			})
		})
	}
}

func TestOneCondServesBubblesInTurnAndGoroutinesOutside(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		requireNoWaiterLeft(t, c, wait)
		for range 2 {
			locktest.Bubble(t, func(t *testing.T) { requireNoWaiterLeft(t, c, wait) })
		}
		requireNoWaiterLeft(t, c, wait)
	})
}

func TestSignalInABubbleWakesAWaiterOutside(t *testing.T) {
	eachCond(t, func(t *testing.T, c *threadcritical.Cond, wait locktest.CondWait) {
		waiter := wokenWaiter(t, c, wait)
		locktest.Bubble(t, func(*testing.T) { c.Signal() })
		testenv.Receive(t, "the waiter", waiter)
	})
}

func TestCondWaitThatNothingCanEndIsABubblesDeadlock(t *testing.T) {
	if testenv.Isolate(t, testenv.PromptExit) { // The waiter stays for good.
		c := threadcritical.NewCond(new(threadcritical.Mutex))
		c.L.Lock()
		require.Contains(t, locktest.PanicOf(func() { locktest.Bubble(t, func(*testing.T) { c.Wait() }) }), "deadlock")
	}
}

func TestLockContextThatNothingCanEndIsABubblesDeadlock(t *testing.T) {
	for _, kind := range locktest.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			if !testenv.Isolate(t, testenv.PromptExit) { // The waiter stays for good.
				return
			}
			l := kind.New()
			require.Contains(t, locktest.PanicOf(func() {
				locktest.Bubble(t, func(t *testing.T) {
					<-testenv.Go(l.Lock)
					t.Error("the wait ended:", l.LockContext(t.Context()))
				})
			}), "deadlock")
		})
	}
}

// A rescue from outside could reach them only when the bubble's clock next moved.
func TestWatchdogLeavesABubblesWaitersAlone(t *testing.T) {
	threadcritical.HoldWatchdog(t) // It counts as running.
	locktest.Bubble(t, func(t *testing.T) {
		var m threadcritical.Mutex
		m.Lock()
		done := testenv.Go(func() { assert.False(t, m.TryLockFor(time.Second)) })
		synctest.Wait()
		assert.False(t, threadcritical.WatchdogIsAskedAbout(&m))
		<-done
	})
}
