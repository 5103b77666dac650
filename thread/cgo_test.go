//go:build cgo

package thread_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
	"github.com/threadcritical/threadcritical/thread/internal/cthread"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

const haveCgo = true

func TestCFunctionGetsTheStackItAskedFor(t *testing.T) {
	for name, c := range map[string]struct{ stack, need int }{
		"large": {64 << 20, 32 << 20},
		"small": {64 << 10, 32 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			th := start(t, func(self *thread.Thread) error {
				assert.GreaterOrEqual(t, cthread.UseStack(c.need), c.need)
				if size := cthread.StackSize(); size != 0 {
					assert.GreaterOrEqual(t, size, int64(c.stack))
					assert.LessOrEqual(t, size, int64(max(4*c.stack, 2<<20)))
				}
				cthread.CallBack(func() { assert.Same(t, self, thread.Current()) })
				return nil
			}, thread.Options{StackSize: int64(c.stack)})
			require.NoError(t, th.Join(patient(t)))
		})
	}
}

func TestBoundCallsShareThreadLocalState(t *testing.T) {
	threads := []*thread.Thread{start(t, nil, thread.Options{}), start(t, nil, thread.Options{StackSize: 1 << 20})}
	for want := 1; want <= 100; want++ {
		for _, th := range threads {
			require.NoError(t, th.Call(patient(t), func() error {
				assert.Equal(t, want, cthread.Count())
				return nil
			}))
		}
	}
}

func TestThreadBlockedInCHoldsUpNoOther(t *testing.T) {
	if !testenv.Isolate(t, "GOMAXPROCS=1") {
		return
	}
	var group thread.Group
	var flag atomic.Uint32
	ctx := patient(t)
	stuck, free := start(t, nil, thread.Options{Group: &group}), start(t, nil, thread.Options{Group: &group})
	returned := testenv.Go(func() {
		assert.NoError(t, stuck.Call(ctx, func() error { stuck.Blocking(func() { cthread.WaitFor(&flag) }); return nil }))
	})
	testenv.Eventually(t, "the thread is in C", func() bool { return flag.Load() == 1 })
	require.NoError(t, free.Call(ctx, func() error { runtime.GC(); return nil }))
	require.NoError(t, group.Suspend(ctx))
	require.NoError(t, group.Resume())
	flag.Store(2)
	testenv.Receive(t, "the call returns", returned)
}

func TestAttachAdoptsACWorkerForEachCallback(t *testing.T) {
	var ids []uint64
	serve := func() {
		assert.Nil(t, thread.Current())
		assert.NoError(t, thread.Attach(func(self *thread.Thread) error {
			ids = append(ids, self.ID())
			assert.Equal(t, osthread.Self(), self.OSID())
			self.Blocking(func() {
				cthread.CallBack(func() {
					thread.Current().Running(func() { assert.Equal(t, thread.Running, self.State()) })
				})
			})
			return nil
		}, thread.Options{}))
	}
	require.True(t, cthread.RunWorker(serve))
	require.True(t, cthread.RunWorker(serve))
	require.Len(t, ids, 2)
	assert.Less(t, ids[0], ids[1])
}
