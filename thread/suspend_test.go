//go:build !wasm

package thread_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

func TestSuspensionsAreCounted(t *testing.T) {
	var steps atomic.Int64
	th := start(t, stepper(&steps), thread.Options{})
	awaitStep(t, &steps)
	for range 3 {
		require.NoError(t, th.Suspend(patient(t)))
	}
	stoppedAt := steps.Load()
	for count := 3; count > 0; count-- {
		runtime.GC()
		awaitHeld(t, th)
		assert.Equal(t, count, th.SuspendCount())
		assert.Equal(t, stoppedAt, steps.Load())
		require.NoError(t, th.Resume())
	}
	awaitStep(t, &steps)
}

func TestThreadSuspendedBeforeStartWaitsToRun(t *testing.T) {
	var ran atomic.Bool
	th := thread.New(func(*thread.Thread) error { ran.Store(true); return nil }, thread.Options{})
	require.NoError(t, th.Suspend(patient(t)))
	require.NoError(t, th.Start())
	awaitHeld(t, th)
	assert.False(t, ran.Load())
	require.NoError(t, th.Resume())
	require.NoError(t, th.Join(patient(t)))
	assert.True(t, ran.Load())
}

// startBusy starts a thread that reaches no safe point until release is called.
func startBusy(t *testing.T, then func(*thread.Thread) error, options thread.Options) (th *thread.Thread, release func()) {
	gate := make(chan struct{})
	th = start(t, func(self *thread.Thread) error { <-gate; return then(self) }, options)
	awaitState(t, th, thread.Running)
	return th, func() { close(gate) }
}

func awaitRequest(t *testing.T, th *thread.Thread) {
	testenv.Eventually(t, "a request", func() bool { return thread.Requests(th) > 0 })
}

func TestCancelledSuspendLeavesNoTrace(t *testing.T) {
	th, release := startBusy(t, (*thread.Thread).Safepoint, thread.Options{})
	ctx, cancel := context.WithCancel(patient(t))
	result := make(chan error)
	go func() { result <- th.Suspend(ctx) }()
	awaitRequest(t, th)
	require.ErrorIs(t, th.Resume(), thread.ErrNotSuspended, "a request is not yet a suspension")
	cancel()
	require.ErrorIs(t, testenv.Receive(t, "Suspend gives up", result), context.Canceled)
	release()
	require.NoError(t, th.Join(patient(t)))
}

func TestSuspendFailsIfTheThreadFinishesFirst(t *testing.T) {
	th, release := startBusy(t, func(*thread.Thread) error { return nil }, thread.Options{})
	result := make(chan error)
	go func() { result <- th.Suspend(context.Background()) }()
	awaitRequest(t, th)
	release()
	require.ErrorIs(t, testenv.Receive(t, "Suspend fails", result), thread.ErrFinished)
}

func TestBlockingCountsAsStoppedAndWaitsOnTheWayOut(t *testing.T) {
	for name, leave := range map[string]func(){"return": func() {}, "panic": func() { panic("out") }} {
		t.Run(name, func(t *testing.T) {
			gate := make(chan struct{})
			var left atomic.Bool
			th := start(t, func(self *thread.Thread) error {
				panicOf(func() {
					self.Blocking(func() {
						self.Blocking(func() {})
						gate <- struct{}{}
						<-gate
						leave()
					})
				})
				left.Store(true)
				return nil
			}, thread.Options{})
			<-gate
			require.NoError(t, th.Suspend(ended()), "it is stopped already")
			gate <- struct{}{}
			awaitHeld(t, th)
			assert.False(t, left.Load())
			require.NoError(t, th.Resume())
			require.NoError(t, th.Join(patient(t)))
		})
	}
}

func TestRunningUndoesBlockingForACallback(t *testing.T) {
	gate := make(chan struct{})
	pause := func() { gate <- struct{}{}; <-gate }
	th := start(t, func(self *thread.Thread) error {
		self.Blocking(func() {
			self.Blocking(func() {
				pause()
				self.Running(pause)
			})
			pause()
		})
		self.Running(pause)
		return nil
	}, thread.Options{})
	<-gate
	require.NoError(t, th.Suspend(patient(t)))
	gate <- struct{}{}
	awaitHeld(t, th)
	require.NoError(t, th.Resume())
	for _, want := range []thread.State{thread.Running, thread.Blocked, thread.Running} {
		<-gate
		assert.Equal(t, want, th.State())
		gate <- struct{}{}
	}
}

func TestInterruptIsDeliveredOnceAndTheFirstCauseWins(t *testing.T) {
	th, release := startBusy(t, func(self *thread.Thread) error {
		err := self.Safepoint()
		assert.NoError(t, self.Safepoint())
		return err
	}, thread.Options{})
	cause := errors.New("script ran too long")
	th.Interrupt(cause)
	th.Interrupt(errStop)
	release()
	assert.Equal(t, cause, th.Join(patient(t)))
}

func TestInterruptDoesNotResume(t *testing.T) {
	var steps atomic.Int64
	th := start(t, stepper(&steps), thread.Options{})
	require.NoError(t, th.Suspend(patient(t)))
	th.Interrupt(errStop)
	awaitHeld(t, th)
	require.NoError(t, th.Resume())
	assert.Equal(t, errStop, th.Join(patient(t)))
}

type suspender interface {
	Suspend(context.Context) error
	Resume() error
}

func TestThreadsThatSuspendEachOtherTakeTurns(t *testing.T) {
	const rounds = 2000
	for name, c := range map[string]struct {
		threads int
		victim  func(g *thread.Group, i int) suspender
	}{
		"pair":  {2, func(g *thread.Group, i int) suspender { return g.Threads()[1-i] }},
		"group": {4, func(g *thread.Group, _ int) suspender { return g }},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := patient(t)
			var group thread.Group
			var finished atomic.Int32
			turns := 0 // Plain: only the one thread left running touches it.
			require.NoError(t, group.Suspend(ctx))
			for i := range c.threads {
				start(t, func(self *thread.Thread) error {
					victim := c.victim(&group, i)
					for range rounds {
						if !assert.NoError(t, victim.Suspend(ctx)) {
							break
						}
						before := turns
						runtime.Gosched()
						turns = before + 1
						assert.Zero(t, self.SuspendCount())
						assert.NoError(t, victim.Resume())
					}
					finished.Add(1)
					return self.Serve(context.Background())
				}, thread.Options{Group: &group})
			}
			require.NoError(t, group.Resume())
			testenv.Eventually(t, "all finish", func() bool { return int(finished.Load()) == c.threads })
			assert.Equal(t, c.threads*rounds, turns)
		})
	}
}

func TestSuspenderThatIsSuspendedTakesItsRequestBack(t *testing.T) {
	ctx := patient(t)
	busy, release := startBusy(t, func(self *thread.Thread) error {
		// It must not stop for a suspender that cannot resume it. The whole test may pass in this one call.
		if err := self.Safepoint(); err != nil {
			return err
		}
		return self.Serve(ctx)
	}, thread.Options{})
	waiter := start(t, func(*thread.Thread) error {
		return errors.Join(busy.Suspend(ctx), busy.Resume())
	}, thread.Options{})
	awaitRequest(t, busy)
	require.NoError(t, waiter.Suspend(ctx))
	testenv.Eventually(t, "the request is taken back", func() bool { return thread.Requests(busy) == 0 })
	release()
	require.NoError(t, busy.Call(ctx, func() error { return nil }))
	require.NoError(t, waiter.Resume())
	require.NoError(t, waiter.Join(ctx))
}

func TestJoinerCountsAsStopped(t *testing.T) {
	target := start(t, nil, thread.Options{})
	joiner := start(t, func(*thread.Thread) error { return target.Join(patient(t)) }, thread.Options{})
	testenv.Eventually(t, "the joiner sleeps", func() bool { return sleepsIn("(*Thread).Join") })
	require.NoError(t, joiner.Suspend(ended()))
	target.Interrupt(errStop)
	awaitHeld(t, joiner)
	require.NoError(t, joiner.Resume())
	assert.Equal(t, errStop, joiner.Join(patient(t)))
}

func TestSuspendedThreadHoldsNoLockThatItsSuspenderNeeds(t *testing.T) {
	ctx := patient(t)
	var idlers thread.Group
	idler := start(t, nil, thread.Options{Group: &idlers})
	server := start(t, nil, thread.Options{})
	// Between them, these take every inner lock of the package.
	uses := map[string]func() error{
		"Suspend": func() error { return errors.Join(idler.Suspend(ctx), idler.Resume()) },
		"Group":   func() error { return errors.Join(idlers.Suspend(ctx), idlers.Resume()) },
		"Call":    func() error { return server.Call(ctx, func() error { return nil }) },
		"Dump":    func() error { return thread.Dump(io.Discard) },
	}
	for name, use := range uses {
		t.Run(name, func(t *testing.T) {
			var steps atomic.Int64
			busy := start(t, func(self *thread.Thread) (err error) {
				for ; err == nil; steps.Add(1) {
					err = errors.Join(use(), self.Safepoint())
				}
				return err
			}, thread.Options{})
			for range 50 {
				awaitStep(t, &steps)
				testenv.Finishes(t, "the suspender's calls", func() {
					assert.NoError(t, busy.Suspend(ctx))
					for _, use := range uses {
						assert.NoError(t, use())
					}
					assert.NoError(t, busy.Resume())
				})
			}
		})
	}
}
