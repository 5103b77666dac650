//go:build !wasm

package thread_test

import (
	"errors"
	"math/bits"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

func TestBadOptionsFailStartAndRunNothing(t *testing.T) {
	for want, options := range map[string]thread.Options{
		"stack size -1 is out of range":         {StackSize: -1},
		"stack size 65535 is out of range":      {StackSize: thread.MinStackSize - 1},
		"stack size 2147483649 is out of range": {StackSize: thread.MaxStackSize + 1},
		"priority 3 is out of range":            {Priority: thread.Highest + 1},
		"priority -3 is out of range":           {Priority: thread.Lowest - 1},
		"CPU -1 is out of range":                {Affinity: []int{-1}},
		"CPU 8192 is out of range":              {Affinity: []int{0, 8192}},
		"8191":                                  {Affinity: []int{0, 8191}},
		"8190":                                  {Affinity: []int{8190}},
		"NUL":                                   {Name: "a\x00b"},
		"the limit is 1024":                     {Name: strings.Repeat("x", 1025)},
	} {
		t.Run(want, func(t *testing.T) {
			var group thread.Group
			options.Group = &group
			run := func(*thread.Thread) error { t.Error("the function ran"); return nil }
			th := thread.New(run, options)
			err := th.Start()
			require.ErrorContains(t, err, want)
			assert.Equal(t, thread.Done, th.State())
			assert.Equal(t, err, th.Join(patient(t)))
			assert.Error(t, thread.Attach(run, options))
			assert.Empty(t, group.Threads())
		})
	}
}

func TestBadSettingChangesNothing(t *testing.T) {
	th := start(t, nil, thread.Options{Affinity: availableCPUs(t)[:1], Name: "steady"})
	assert.ErrorContains(t, th.SetAffinity(nil), "no CPU")
	assert.ErrorContains(t, th.SetAffinity([]int{-1}), "out of range")
	assert.ErrorContains(t, th.SetAffinity(append(availableCPUs(t), 8191)), "8191")
	assert.ErrorContains(t, th.SetPriority(9), "out of range")
	assert.ErrorContains(t, th.SetName("\x00"), "NUL")
	cpus, err := th.Affinity()
	require.NoError(t, err)
	assert.Equal(t, availableCPUs(t)[:1], cpus)
	assert.Equal(t, "steady", th.Name())
}

func availableCPUs(t *testing.T) []int {
	cpus, err := osthread.Affinity(osthread.Self())
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	require.NoError(t, err)
	return cpus
}

func TestStackSizeWithoutCgoIsUnsupported(t *testing.T) {
	if haveCgo || runtime.GOOS == "windows" {
		t.Skip("this build can choose a stack size")
	}
	assert.ErrorIs(t, thread.New(nil, thread.Options{StackSize: 1 << 20}).Start(), errors.ErrUnsupported)
	_, err := start(t, nil, thread.Options{}).StackSize()
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestStackSizeIsRoundedUpAndReadBack(t *testing.T) {
	// Ascending, because glibc may reuse a finished thread's larger stack.
	for _, size := range []int64{thread.MinStackSize, 3<<20 + 1, 64 << 20} {
		th := start(t, nil, thread.Options{StackSize: size})
		got, err := th.StackSize()
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip(err)
		}
		require.NoError(t, err)
		assert.GreaterOrEqual(t, got, size)
		assert.LessOrEqual(t, got, max(4*size, 2<<20))
		require.NoError(t, th.Call(patient(t), func() error { runtime.GC(); return nil }))
	}
}

func TestLargestStackWorksOrIsRefused(t *testing.T) {
	th := thread.New(func(*thread.Thread) error { return nil }, thread.Options{StackSize: thread.MaxStackSize})
	switch err := th.Start(); {
	case runtime.GOOS == "windows" || !haveCgo:
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	case err != nil && bits.UintSize == 32:
		assert.ErrorContains(t, err, "pthread_create")
	default:
		assert.NoError(t, th.Join(patient(t)))
	}
}

func TestCPUTimeCountsOnlyTheThreadsOwnWork(t *testing.T) {
	needOSThreads(t)
	const work = 100 * time.Millisecond
	idle := start(t, nil, thread.Options{})
	busy := start(t, func(self *thread.Thread) error {
		for ctx := patient(t); ; {
			if used, err := self.CPUTime(); err != nil || used >= work || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			for spin := time.Now(); time.Since(spin) < time.Millisecond; {
				continue
			}
		}
	}, thread.Options{})
	require.NoError(t, busy.Join(patient(t)))
	used, err := busy.CPUTime()
	require.NoError(t, err)
	assert.GreaterOrEqual(t, used, work)
	used, err = idle.CPUTime()
	require.NoError(t, err)
	assert.Less(t, used, work/2)
}

func TestChangedOSThreadNeverReachesOtherGoroutines(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		if !testenv.Isolate(t) {
			return
		}
		all := availableCPUs(t)
		requirePristine := func() {
			name, err := osthread.Name(osthread.Self())
			assert.NoError(t, err)
			assert.NotEqual(t, "changed", name)
			assert.Equal(t, all, availableCPUs(t))
			level, err := osthread.Priority(osthread.Self())
			assert.NoError(t, err)
			assert.Zero(t, level)
		}
		// Each goroutine keeps its thread until all have one, so Go must use its whole pool and make more.
		checkManyThreads := func(n int) {
			var arrived, checked sync.WaitGroup
			arrived.Add(n)
			for range n {
				checked.Go(func() {
					runtime.LockOSThread()
					defer runtime.UnlockOSThread()
					requirePristine()
					arrived.Done()
					arrived.Wait()
				})
			}
			checked.Wait()
		}
		changed := options
		changed.Name, changed.Affinity, changed.Priority = "changed", all[:1], thread.Low
		parent := start(t, func(*thread.Thread) error {
			checkManyThreads(20)
			return start(t, func(*thread.Thread) error { requirePristine(); return nil }, options).Join(patient(t))
		}, changed)
		require.NoError(t, parent.Join(patient(t)))
		checkManyThreads(40)

		testenv.Finishes(t, "Attach", func() {
			assert.NoError(t, thread.Attach(func(*thread.Thread) error { return nil }, thread.Options{Name: changed.Name}))
		})
		checkManyThreads(60)
	})
}
