package threadcritical_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestLimitedWaitEndsAndNeverEarly(t *testing.T) {
	locktest.EachFutile(t, func(t *testing.T, futile locktest.Futile) {
		wait := futile.New(t)
		for _, d := range []time.Duration{1, time.Microsecond, 5 * time.Millisecond} {
			locktest.RequireRunsOut(t, wait, d)
		}
	})
}

func TestSpentLimitDoesNotWait(t *testing.T) {
	locktest.EachFutile(t, func(t *testing.T, futile locktest.Futile) {
		locktest.Bubble(t, func(t *testing.T) {
			wait, start := futile.New(t), time.Now()
			for _, d := range locktest.SpentTimeouts() {
				require.False(t, wait(d), d)
			}
			require.Zero(t, time.Since(start))
		})
	})
}

func TestSpentTimeoutStillTriesOnce(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		for _, d := range locktest.SpentTimeouts() {
			require.True(t, l.TryLockFor(d), d)
			l.Unlock()
		}
	})
}

func TestDoneContextDoesNotTakeEvenAFreeLock(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		require.ErrorIs(t, l.LockContext(locktest.Cancelled()), context.Canceled)
		require.False(t, locktest.Within(-time.Second, l.LockContext))
	})
}

func TestContextThatCannotEndWaitsAsLockDoes(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		locktest.RequireWaitsForUnlock(t, l, func() bool { return l.LockContext(context.Background()) == nil })
	})
}

func TestHugeTimeoutWaitsForTheLock(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		for _, d := range locktest.HugeTimeouts() {
			locktest.RequireWaitsForUnlock(t, l, func() bool { return l.TryLockFor(d) })
		}
	})
}

// cancellableWaiter queues a LockContext on l. Its stop function cancels it.
func cancellableWaiter(t *testing.T, l locktest.Lock) (stop func(), result <-chan error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	before, errs := locktest.Waiters(l), make(chan error, 1)
	go func() {
		err := l.LockContext(ctx)
		if err == nil {
			l.Unlock()
		}
		errs <- err
	}()
	locktest.AwaitWaiters(t, l, before+1)
	return cancel, errs
}

func TestCancelledWaiterLeavesTheOthersWaiting(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		threadcritical.HoldWatchdog(t)
		release := locktest.Hold(t, l)
		cancel, result := cancellableWaiter(t, l)
		others := locktest.Queue(t, l, 3)
		cancel()
		require.ErrorIs(t, testenv.Receive(t, "the cancelled waiter", result), context.Canceled)
		locktest.AwaitWaiters(t, l, 3)
		release()
		testenv.Receive(t, "the other waiters", others)
	})
}

func TestWaiterWokenAndCancelledAtOncePassesTheWakeOn(t *testing.T) {
	for name, lockIsRetaken := range map[string]bool{"lock is free": false, "lock is retaken": true} {
		t.Run(name, func(t *testing.T) {
			locktest.Each(t, func(t *testing.T, l locktest.Lock) {
				threadcritical.HoldWatchdog(t)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				l.Lock()
				first := locktest.Start(t, func() { assert.ErrorIs(t, l.LockContext(ctx), context.Canceled) })
				locktest.AwaitWaiters(t, l, 1)
				others := locktest.Queue(t, l, 3)
				first.Freeze()
				l.Unlock()
				testenv.Eventually(t, "the first waiter's wake", first.Stopped)
				retaken := lockIsRetaken && l.TryLock()
				cancel()
				first.Resume()
				testenv.Receive(t, "the cancelled waiter", first.Done)
				if retaken {
					l.Unlock()
				}
				testenv.Receive(t, "the other waiters", others)
			})
		})
	}
}

func TestLimitThatRacesWithUnlockHoldsExactlyWhenItSaysSo(t *testing.T) {
	const goroutines, rounds = 6, 150
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		var successes atomic.Int32
		visits := int32(0)
		takes := []func(time.Duration) bool{
			l.TryLockFor,
			func(d time.Duration) bool { return locktest.Within(d, l.LockContext) },
			func(time.Duration) bool { l.Lock(); return true }, // Hangs if it is stranded.
		}
		testenv.Receive(t, "the crowd", locktest.Crowd(goroutines, func(i int) {
			for round := range rounds {
				if takes[i%len(takes)](time.Duration(round%50) * time.Microsecond) {
					successes.Add(1)
					before := visits
					locktest.Work(20 * time.Microsecond)
					runtime.Gosched()
					visits = before + 1
					l.Unlock()
				}
			}
		}))
		require.Equal(t, successes.Load(), visits)
	})
}
