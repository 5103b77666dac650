//go:build !wasm

package thread_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

func TestCallsRunOneAtATimeOnTheThread(t *testing.T) {
	const callers, each = 8, 500
	for name, run := range map[string]func(*thread.Thread) error{"Serve": nil, "Safepoint": stepper(new(atomic.Int64))} {
		t.Run(name, func(t *testing.T) {
			th, ctx := start(t, run, thread.Options{}), patient(t)
			count := 0
			var wg sync.WaitGroup
			for range callers {
				wg.Go(func() {
					for range each {
						assert.Equal(t, errStop, th.Call(ctx, func() error {
							before := count
							assert.NoError(t, th.Safepoint(), "other calls must not run here")
							assert.Same(t, th, thread.Current())
							count = before + 1
							return errStop
						}))
					}
				})
			}
			wg.Wait()
			assert.Equal(t, callers*each, count)
		})
	}
}

func TestLockTakenInOneCallIsHeldInTheNext(t *testing.T) {
	th, ctx := start(t, nil, thread.Options{}), patient(t)
	var section critical.Section
	require.NoError(t, th.Call(ctx, func() error { section.Lock(); return nil }))
	assert.False(t, section.TryLock())
	require.NoError(t, th.Call(ctx, func() error {
		return th.Call(ctx, func() error { section.Unlock(); return nil })
	}))
	assert.True(t, section.TryLock())
}

func TestPanicComesBackToTheCaller(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		th, ctx := start(t, nil, options), patient(t)
		assert.PanicsWithValue(t, "boom", func() { _ = th.Call(ctx, func() error { return explode(th) }) })
		assert.ErrorContains(t, panicOf(func() {
			_ = th.Call(ctx, func() error { return *missing })
		}).(error), "nil pointer")
		assert.NoError(t, th.Call(ctx, func() error { return nil }))
	})
}

var missing *error

// queue makes a call from a new goroutine, and returns once it is waiting.
func queue(ctx context.Context, t *testing.T, th *thread.Thread, f func() error) <-chan error {
	before := thread.WaitingCalls(th)
	result := make(chan error, 1)
	go func() { result <- th.Call(ctx, f) }()
	testenv.Eventually(t, "the call waits", func() bool { return thread.WaitingCalls(th) > before })
	return result
}

func TestCallsKeepTheirOrderAndACancelledOneNeverRuns(t *testing.T) {
	th := start(t, nil, thread.Options{})
	require.NoError(t, th.Suspend(patient(t)))
	var order []int
	note := func(i int) func() error { return func() error { order = append(order, i); return nil } }
	ctx, cancel := context.WithCancel(patient(t))
	queue(patient(t), t, th, note(1))
	cancelled := queue(ctx, t, th, note(2))
	last := queue(patient(t), t, th, note(3))
	cancel()
	require.ErrorIs(t, <-cancelled, context.Canceled)
	require.ErrorIs(t, th.Call(ctx, note(4)), context.Canceled)
	require.NoError(t, th.Resume())
	require.NoError(t, <-last)
	assert.Equal(t, []int{1, 3}, order)
}

func TestCallWhoseContextHasJustEndedNeverBegins(t *testing.T) {
	th := start(t, nil, thread.Options{})
	for range 20 {
		require.NoError(t, th.Suspend(patient(t)))
		ctx, cancel := context.WithCancel(patient(t))
		// The thread gets to the second call before its caller can wake and take it back.
		queue(patient(t), t, th, func() error { cancel(); return nil })
		cancelled := queue(ctx, t, th, func() error { t.Error("the call began"); return nil })
		require.NoError(t, th.Resume())
		require.ErrorIs(t, <-cancelled, context.Canceled)
	}
}

func TestLongQueueOfCallsCanBeCancelledFromTheBack(t *testing.T) {
	th := thread.New(nil, thread.Options{})
	testenv.Finishes(t, "the cancellations", func() { thread.QueueAndCancel(th, 600_000) })
	assert.Zero(t, thread.WaitingCalls(th))
}

// abandon cancels a call once it has begun, then lets it go on to then.
func abandon(t *testing.T, th *thread.Thread, then func() error) {
	ctx, cancel := context.WithCancel(patient(t))
	defer cancel()
	gate := make(chan struct{})
	defer close(gate)
	require.ErrorIs(t, th.Call(ctx, func() error { cancel(); <-gate; return then() }), context.Canceled)
}

func TestAbandonedCallRunsToItsEnd(t *testing.T) {
	th := start(t, nil, thread.Options{})
	finished := false
	abandon(t, th, func() error { finished = true; return errStop })
	require.NoError(t, th.Call(patient(t), func() error { return nil }))
	assert.True(t, finished)
}

func TestPanicInAnAbandonedCallIsNotLost(t *testing.T) {
	if testenv.InChild(t) {
		th := start(t, nil, thread.Options{})
		abandon(t, th, func() error { return explode(th) })
		_ = th.Call(patient(t), func() error { return nil })
		return
	}
	output, err := testenv.Child(t).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "panic: boom")
}

func TestWaitingCallsFailWhenTheThreadFinishes(t *testing.T) {
	th, release := startBusy(t, func(*thread.Thread) error { return nil }, thread.Options{})
	result := queue(patient(t), t, th, func() error { return nil })
	release()
	assert.ErrorIs(t, <-result, thread.ErrFinished)
}

func TestCallerCountsAsStopped(t *testing.T) {
	ctx := patient(t)
	server, release := startBusy(t, func(self *thread.Thread) error { return self.Serve(ctx) }, thread.Options{})
	caller := startWaiter(t, func() { assert.NoError(t, server.Call(ctx, func() error { return nil })) })
	require.NoError(t, caller.Suspend(ended()))
	release()
	awaitHeld(t, caller)
	require.NoError(t, caller.Resume())
}

func TestServeEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(patient(t))
	th := startWaiter(t, func() { assert.ErrorIs(t, thread.Current().Serve(ctx), context.Canceled) })
	cancel()
	require.NoError(t, th.Join(patient(t)))
}

func TestCancellationRacingAnAnswerNeverMixesUpResults(t *testing.T) {
	th := start(t, nil, thread.Options{})
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 2000 {
				ctx, cancel := context.WithCancel(context.Background())
				own := errors.New("own result")
				if err := th.Call(ctx, func() error { cancel(); return own }); !errors.Is(err, context.Canceled) {
					assert.Same(t, own, err)
				}
			}
		})
	}
	wg.Wait()
}

func TestStreamOfCallsLetsOtherGoroutinesRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	server := start(t, nil, thread.Options{})
	caller := start(t, func(*thread.Thread) error {
		for range 5 {
			var ran atomic.Bool
			go ran.Store(true)
			for calls := 0; !ran.Load(); calls++ {
				if err := server.Call(context.Background(), func() error { return nil }); err != nil {
					return err
				}
				if calls > 2000 {
					return errors.New("a runnable goroutine was passed over for 2,000 calls")
				}
			}
		}
		return nil
	}, thread.Options{})
	assert.NoError(t, caller.Join(patient(t)))
}
