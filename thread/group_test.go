//go:build !wasm

package thread_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

func TestGroupStopsEveryMemberAndNobodyElse(t *testing.T) {
	var group thread.Group
	var inside, outside atomic.Int64
	for range 5 {
		start(t, stepper(&inside), thread.Options{Group: &group})
	}
	start(t, stepper(&outside), thread.Options{})
	for range 20 {
		awaitStep(t, &inside)
		require.NoError(t, group.Suspend(patient(t)))
		stoppedAt := inside.Load()
		runtime.GC()
		awaitStep(t, &outside)
		for _, th := range group.Threads() {
			assert.Equal(t, thread.Suspended, th.State())
			assert.ErrorIs(t, th.Resume(), thread.ErrNotSuspended)
		}
		assert.Equal(t, stoppedAt, inside.Load())
		require.NoError(t, group.Resume())
	}
}

func TestNewcomerToAStoppedGroupWaits(t *testing.T) {
	var group thread.Group
	var steps atomic.Int64
	require.NoError(t, group.Suspend(patient(t)))
	require.NoError(t, group.Suspend(patient(t)))
	start(t, stepper(&steps), thread.Options{Group: &group})
	attached := testenv.Go(func() { assert.Equal(t, errStop, thread.Attach(stepper(&steps), thread.Options{Group: &group})) })
	testenv.Eventually(t, "both join", func() bool { return len(group.Threads()) == 2 })
	for count := 2; count > 0; count-- {
		for _, th := range group.Threads() {
			awaitHeld(t, th)
			assert.Equal(t, count, th.SuspendCount())
		}
		assert.Zero(t, steps.Load())
		require.NoError(t, group.Resume())
	}
	awaitStep(t, &steps)
	group.Threads()[1].Interrupt(errStop)
	testenv.Receive(t, "Attach returns", attached)
	assert.Len(t, group.Threads(), 1)
}

func TestFailedGroupSuspendNamesTheRunningThreadAndResumesTheRest(t *testing.T) {
	var group thread.Group
	var steps atomic.Int64
	start(t, stepper(&steps), thread.Options{Group: &group})
	busy, release := startBusy(t, (*thread.Thread).Safepoint, thread.Options{Group: &group})
	defer release()
	ctx, cancel := context.WithCancel(patient(t))
	result := make(chan error)
	go func() { result <- group.Suspend(ctx) }()
	awaitHeld(t, group.Threads()[0])
	cancel()
	err := testenv.Receive(t, "Suspend gives up", result)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, busy.String())
	require.ErrorIs(t, group.Resume(), thread.ErrNotSuspended)
	awaitStep(t, &steps)
}

func TestGroupSuspendOutlivesMembersThatComeAndGo(t *testing.T) {
	var group thread.Group
	var steps atomic.Int64
	ctx := patient(t)
	churned := testenv.Go(func() {
		for range 200 {
			th := thread.New(func(*thread.Thread) error { steps.Add(1); return nil }, thread.Options{Group: &group})
			assert.NoError(t, th.Start())
			assert.NoError(t, th.Join(ctx))
		}
	})
	for steps.Load() < 200 {
		require.NoError(t, group.Suspend(ctx))
		stoppedAt := steps.Load()
		runtime.Gosched()
		require.Equal(t, stoppedAt, steps.Load())
		require.NoError(t, group.Resume())
		time.Sleep(time.Microsecond)
		require.NoError(t, ctx.Err())
	}
	testenv.Receive(t, "the last member finishes", churned)
	assert.Empty(t, group.Threads())
}

func TestGroupResumeUndoesTheCallersOwnSuspension(t *testing.T) {
	var group thread.Group
	ctx := patient(t)
	other := start(t, nil, thread.Options{Group: &group})
	gate := make(chan struct{})
	member := start(t, func(self *thread.Thread) error {
		err := group.Suspend(ctx)
		self.Blocking(func() {
			gate <- struct{}{}
			<-gate
			assert.NoError(t, group.Resume())
			gate <- struct{}{}
		})
		return err
	}, thread.Options{Group: &group})
	<-gate
	require.NoError(t, group.Suspend(ctx))
	gate <- struct{}{}
	<-gate
	assert.Equal(t, 1, member.SuspendCount())
	assert.Equal(t, 1, other.SuspendCount())
	require.NoError(t, group.Resume())
	require.NoError(t, member.Join(ctx))
}

func TestDeeplyNestedGroupSuspensionsUnwind(t *testing.T) {
	const depth = 300_000
	var group thread.Group
	testenv.Finishes(t, "the suspensions and resumptions", func() {
		for range depth {
			assert.NoError(t, group.Suspend(context.Background()))
		}
		for range depth {
			assert.NoError(t, group.Resume())
		}
	})
	assert.ErrorIs(t, group.Resume(), thread.ErrNotSuspended)
}

func TestSuspendThatPanicsLeavesItsCallerRunning(t *testing.T) {
	var (
		group     thread.Group
		noGroup   *thread.Group
		noContext context.Context
	)
	require.NoError(t, thread.Attach(func(self *thread.Thread) error {
		assert.Panics(t, func() { _ = group.Suspend(noContext) })
		assert.Equal(t, thread.Running, self.State())
		assert.PanicsWithValue(t, "thread: Suspend on a nil Group", func() { _ = noGroup.Suspend(patient(t)) })
		assert.Equal(t, thread.Running, self.State())
		return nil
	}, thread.Options{}))
}
