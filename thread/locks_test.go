//go:build !wasm

package thread_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

type lock interface {
	sync.Locker
	TryLock() bool
	TryLockFor(time.Duration) bool
	LockContext(context.Context) error
}

func locks() map[string]lock {
	return map[string]lock{
		"Mutex":   new(threadcritical.Mutex),
		"RWMutex": new(threadcritical.RWMutex),
		"Section": new(critical.Section),
		"global":  critical.Global(),
	}
}

// startWaiter starts a thread that calls wait, and returns once it is blocked there.
func startWaiter(t *testing.T, wait func()) *thread.Thread {
	t.Helper()
	began := make(chan struct{})
	th := start(t, func(*thread.Thread) error { close(began); wait(); return nil }, thread.Options{})
	<-began
	awaitState(t, th, thread.Blocked)
	return th
}

func TestHolderSuspendsContendersAHundredThousandTimes(t *testing.T) {
	const contenders, suspensionsPerCollection = 4, 1000
	for name, l := range locks() {
		t.Run(name, func(t *testing.T) {
			suspensions := 100_000
			if testing.Short() || name != "global" {
				suspensions = 10_000
			}
			var group thread.Group
			var steps [contenders]atomic.Int64
			guarded := 0
			for i := range steps {
				start(t, func(self *thread.Thread) error {
					for {
						l.Lock()
						guarded++
						steps[i].Add(1)
						l.Unlock()
						if err := self.Safepoint(); err != nil {
							return err
						}
					}
				}, thread.Options{Group: &group})
			}
			threads := group.Threads()
			for n := range suspensions {
				ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
				th, own := threads[n%contenders], &steps[n%contenders]
				require.NoError(t, l.LockContext(ctx))
				require.NoError(t, th.Suspend(ctx))
				stoppedAt := own.Load()
				l.Unlock() // The suspended contender now has a free lock before it.
				collect := n%suspensionsPerCollection == n/suspensionsPerCollection%contenders
				if collect {
					runtime.GC()
				}
				require.NoError(t, l.LockContext(ctx))
				guarded++
				require.Equal(t, stoppedAt, own.Load(), "a step was taken while suspended")
				require.NoError(t, th.Resume())
				l.Unlock()
				if collect {
					awaitStep(t, own)
				}
				cancel()
			}

			l.Lock()
			defer l.Unlock()
			total := int64(suspensions)
			for i := range steps {
				total += steps[i].Load()
			}
			assert.EqualValues(t, total, guarded)
		})
	}
}

func TestSuspendedContenderTakesNothingAndHoldsUpNobody(t *testing.T) {
	for name, l := range locks() {
		for how, acquire := range map[string]func(){
			"Lock":        l.Lock,
			"TryLockFor":  func() { l.TryLockFor(time.Hour) },
			"LockContext": func() { _ = l.LockContext(patient(t)) },
		} {
			t.Run(name+"/"+how, func(t *testing.T) {
				var took atomic.Bool
				l.Lock()
				first := startWaiter(t, func() { acquire(); took.Store(true); l.Unlock() })
				second := startWaiter(t, func() { acquire(); l.Unlock() })
				require.NoError(t, first.Suspend(patient(t)))
				l.Unlock()

				require.NoError(t, second.Join(patient(t)))
				require.NoError(t, l.LockContext(patient(t)))
				l.Unlock()
				assert.False(t, took.Load())

				require.NoError(t, first.Resume())
				require.NoError(t, first.Join(patient(t)))
				assert.True(t, took.Load())
			})
		}
	}
}

func TestSuspendedWaiterDoesNotReturn(t *testing.T) {
	var (
		mu     threadcritical.Mutex
		cond   = threadcritical.NewCond(&mu)
		auto   event.Auto
		manual event.Manual
		either event.Auto
	)
	for name, c := range map[string]struct{ wait, wake func() }{
		"Cond":    {func() { mu.Lock(); cond.Wait(); mu.Unlock() }, cond.Broadcast},
		"Auto":    {auto.Wait, auto.Set},
		"Manual":  {manual.Wait, manual.Set},
		"WaitAny": {func() { _, _ = event.WaitAny(patient(t), new(event.Manual), &either) }, either.Set},
	} {
		t.Run(name, func(t *testing.T) {
			th := startWaiter(t, c.wait)
			require.NoError(t, th.Suspend(ended()))
			c.wake()
			awaitHeld(t, th)
			require.True(t, mu.TryLock())
			mu.Unlock()
			require.NoError(t, th.Resume())
			require.NoError(t, th.Join(patient(t)))
		})
	}
}

func TestAutoSetPassesOverASuspendedWaiter(t *testing.T) {
	var auto event.Auto
	first, second := startWaiter(t, auto.Wait), startWaiter(t, auto.Wait)
	require.NoError(t, first.Suspend(patient(t)))
	auto.Set()
	require.NoError(t, second.Join(patient(t)))

	auto.Set()
	assert.True(t, auto.TryWait(), "the suspended waiter took the Set")
	require.NoError(t, first.Resume())
	auto.Set()
	require.NoError(t, first.Join(patient(t)))
}

func TestWaitInsideBlockingLeavesTheThreadBlocked(t *testing.T) {
	var mu threadcritical.Mutex
	mu.Lock()
	defer mu.Unlock()
	th := start(t, func(self *thread.Thread) error {
		self.Blocking(func() {
			assert.False(t, mu.TryLockFor(5*time.Millisecond))
			assert.Equal(t, thread.Blocked, self.State())
		})
		assert.Equal(t, thread.Running, self.State())
		return nil
	}, thread.Options{})
	require.NoError(t, th.Join(patient(t)))
}

func TestTimedWaitEndsWhileTheHolderIsSuspended(t *testing.T) {
	for name, l := range locks() {
		t.Run(name, func(t *testing.T) {
			holder := startWaiter(t, func() {
				l.Lock()
				defer l.Unlock()
				_ = thread.Current().Serve(context.Background())
			})
			require.NoError(t, holder.Suspend(patient(t)))
			testenv.Finishes(t, "the timed wait", func() { assert.False(t, l.TryLockFor(5*time.Millisecond)) })
			require.NoError(t, holder.Resume())
		})
	}
}
