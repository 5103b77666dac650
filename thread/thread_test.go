//go:build !wasm

package thread_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

func TestThreadPassesThroughItsStates(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		next := make(chan struct{})
		th := thread.New(func(self *thread.Thread) error {
			<-next
			self.Blocking(func() { <-next })
			return errStop
		}, options)
		assert.Equal(t, thread.Unstarted, th.State())
		assert.Zero(t, th.OSID())

		require.NoError(t, th.Start())
		awaitState(t, th, thread.Running)
		require.ErrorIs(t, th.Join(ended()), context.Canceled)
		next <- struct{}{}
		awaitState(t, th, thread.Blocked)
		require.NoError(t, th.Suspend(patient(t)))
		assert.Equal(t, thread.Suspended, th.State())
		require.NoError(t, th.Resume())
		next <- struct{}{}

		assert.Equal(t, errStop, th.Join(patient(t)))
		assert.Equal(t, errStop, th.Join(ended()), "a finished thread is joined whatever the context")
		assert.Equal(t, thread.Done, th.State())
	})
}

func TestCurrentIsTheThreadAndNilElsewhere(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		th := start(t, func(self *thread.Thread) error {
			assert.Same(t, self, thread.Current())
			assert.Zero(t, testing.AllocsPerRun(10, func() { thread.Current() }), "waiters call it")
			<-testenv.Go(func() { assert.Nil(t, thread.Current()) })
			return nil
		}, options)
		require.NoError(t, th.Join(patient(t)))
		assert.Nil(t, thread.Current())
	})
}

func TestThreadKeepsAnOSThreadOfItsOwn(t *testing.T) {
	needOSThreads(t)
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		var lastID uint64
		seen := map[int64]bool{int64(os.Getpid()): true}
		for range 20 {
			th := start(t, nil, options)
			assert.Greater(t, th.ID(), lastID)
			assert.False(t, seen[th.OSID()], "the OS thread is shared, or is the first one")
			lastID, seen[th.OSID()] = th.ID(), true
			require.NoError(t, th.Call(patient(t), func() error {
				time.Sleep(time.Microsecond)
				assert.Equal(t, th.OSID(), osthread.Self())
				return nil
			}))
		}
	})
}

func TestBadUseNamesTheCause(t *testing.T) {
	ctx := patient(t)
	nothing := func() error { return nil }
	th := thread.New(nil, thread.Options{Name: "a\x1bb"})
	assert.EqualError(t, th.Resume(), fmt.Sprintf(`thread %d "a\x1bb": Resume: not suspended`, th.ID()))

	th = thread.New(nil, thread.Options{})
	assert.ErrorIs(t, th.Join(ctx), thread.ErrNotStarted)
	assert.ErrorIs(t, th.Call(ctx, nothing), thread.ErrNotStarted)
	assert.ErrorIs(t, th.SetName("x"), thread.ErrNotStarted)

	require.NoError(t, th.Start())
	assert.ErrorIs(t, th.Start(), thread.ErrStarted)
	assert.ErrorIs(t, th.Resume(), thread.ErrNotSuspended)
	assert.ErrorIs(t, th.Call(ctx, func() error { return th.Suspend(ctx) }), thread.ErrSelf)
	assert.ErrorIs(t, th.Call(ctx, func() error { return th.Join(ctx) }), thread.ErrSelf)
	assert.ErrorIs(t, th.Call(ctx, func() error { return thread.Attach(nil, thread.Options{}) }), thread.ErrStarted)

	th.Interrupt(nil)
	require.ErrorIs(t, th.Join(ctx), thread.ErrInterrupted)
	assert.ErrorIs(t, th.Start(), thread.ErrStarted)
	assert.ErrorIs(t, th.Suspend(ctx), thread.ErrFinished)
	assert.ErrorIs(t, th.Call(ctx, nothing), thread.ErrFinished)
	assert.ErrorIs(t, th.SetPriority(thread.Low), thread.ErrFinished)
	assert.ErrorIs(t, new(thread.Group).Resume(), thread.ErrNotSuspended)
}

func TestMisusePanics(t *testing.T) {
	th := start(t, nil, thread.Options{})
	awaitState(t, th, thread.Blocked)
	for want, misuse := range map[string]func(){
		"Safepoint: called from another goroutine": func() { _ = th.Safepoint() },
		"Blocking: called from another goroutine":  func() { th.Blocking(func() {}) },
		"Running: called from another goroutine":   func() { th.Running(func() {}) },
		"Serve: called from another goroutine":     func() { _ = th.Serve(ended()) },
		"Call: nil function":                       func() { _ = th.Call(ended(), nil) },
		"Start on a Thread that did not come":      func() { _ = new(thread.Thread).Start() },
		"Blocking on a Thread that did not come":   func() { thread.Current().Blocking(func() {}) },
	} {
		assert.Contains(t, panicOf(misuse), want)
	}
	require.NoError(t, thread.Attach(func(self *thread.Thread) error {
		assert.Contains(t, panicOf(func() { self.Blocking(nil) }), "Blocking: nil function")
		assert.Contains(t, panicOf(func() { self.Running(nil) }), "Running: nil function")
		return nil
	}, thread.Options{}))
}

func TestIteratorMayUseSafePoints(t *testing.T) {
	needOSThreads(t)
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		th := start(t, func(self *thread.Thread) error {
			next, stop := iter.Pull(func(yield func(error) bool) { yield(self.Safepoint()) })
			defer stop()
			self.Interrupt(errStop)
			err, _ := next()
			return err
		}, options)
		assert.Equal(t, errStop, th.Join(patient(t)))
	})
}

func TestGoexitEndsTheThread(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		th := start(t, nil, options)
		err := th.Call(patient(t), func() error {
			runtime.LockOSThread()
			runtime.Goexit()
			return nil
		})
		assert.ErrorContains(t, err, "Goexit")
		assert.ErrorContains(t, th.Join(patient(t)), "Goexit")
	})
}

func TestPanicEndsTheProgram(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		if testenv.InChild(t) {
			_ = start(t, explode, options).Join(patient(t))
			os.Exit(0)
		}
		output, err := testenv.Child(t).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), "panic: boom")
		assert.Contains(t, string(output), "thread_test.explode")
	})
}

func explode(*thread.Thread) error { panic("boom") }

func TestThreadsDoNotKeepTheProcessAlive(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		if !testenv.Isolate(t) {
			return
		}
		suspended := thread.New(nil, options)
		require.NoError(t, suspended.Start())
		require.NoError(t, suspended.Suspend(patient(t)))
		require.NoError(t, thread.New(nil, options).Start())
	})
}

func TestNewcomerIsNotTakenForAnOwnerThatExited(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		var section critical.Section
		require.NoError(t, start(t, func(*thread.Thread) error { section.Lock(); return nil }, options).Join(patient(t)))
		for range 50 {
			th := start(t, func(*thread.Thread) error {
				assert.False(t, section.TryLock())
				return nil
			}, options)
			require.NoError(t, th.Join(patient(t)))
		}
	})
}

var startedEarly, startedEarlyWithStack = startEarly(0), startEarly(1 << 20)

func startEarly(stackSize int64) error {
	th := thread.New(func(*thread.Thread) error { return errStop }, thread.Options{StackSize: stackSize})
	if err := th.Start(); err != nil {
		return err
	}
	return th.Join(context.Background())
}

func TestStartFromAnInitialiserNeverHangs(t *testing.T) {
	assert.Equal(t, errStop, startedEarly)
	assert.ErrorIs(t, startedEarlyWithStack, errors.ErrUnsupported)
}

func TestStartPastTheLimitIsRefused(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	thread.PretendStarted(thread.MaxThreads - 1)
	last := start(t, nil, thread.Options{})
	require.ErrorContains(t, thread.New(nil, thread.Options{}).Start(), "limit")
	last.Interrupt(errStop)
	require.Equal(t, errStop, last.Join(patient(t)))
	start(t, nil, thread.Options{})
}

func TestThreadsWorkInSynctestBubbles(t *testing.T) {
	for range 3 {
		synctest.Test(t, func(t *testing.T) {
			var group thread.Group
			th := thread.New(nil, thread.Options{Group: &group})
			require.NoError(t, th.Start())
			for range 100 {
				require.NoError(t, th.Call(t.Context(), func() error { time.Sleep(time.Hour); return nil }))
			}
			require.NoError(t, group.Suspend(t.Context()))
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			require.ErrorIs(t, th.Call(ctx, func() error { return nil }), context.DeadlineExceeded)
			require.NoError(t, group.Resume())
			th.Interrupt(errStop)
			require.Equal(t, errStop, th.Join(t.Context()))

			assert.ErrorIs(t, thread.New(nil, thread.Options{StackSize: 1 << 20}).Start(), errors.ErrUnsupported)
		})
	}
}

func TestAttachAdoptsTheCaller(t *testing.T) {
	var attached *thread.Thread
	err := thread.Attach(func(self *thread.Thread) error {
		attached = self
		assert.Same(t, self, thread.Current())
		assert.Equal(t, osthread.Self(), self.OSID())
		assert.Equal(t, thread.Running, self.State())
		go func() {
			assert.NoError(t, self.Call(patient(t), func() error {
				assert.Same(t, self, thread.Current())
				return nil
			}))
			self.Interrupt(errStop)
		}()
		return self.Serve(patient(t))
	}, thread.Options{})
	assert.Equal(t, errStop, err)
	assert.Equal(t, errStop, attached.Join(patient(t)))
	assert.Nil(t, thread.Current())
	assert.ErrorIs(t, thread.Attach(nil, thread.Options{StackSize: 1 << 20}), errors.ErrUnsupported)
}

func TestAttachLetsGoAfterAPanic(t *testing.T) {
	var group thread.Group
	assert.PanicsWithValue(t, "boom", func() { _ = thread.Attach(explode, thread.Options{Group: &group}) })
	assert.Nil(t, thread.Current())
	assert.Empty(t, group.Threads())
}
