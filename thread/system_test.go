//go:build linux || windows

package thread_test

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

// settingsInOS is what the system says of a thread, asked in a way of the test's own.
type settingsInOS struct {
	name     string
	priority thread.Priority
	cpus     []int
}

func TestSettingsReadBackFromTheOS(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		all := availableCPUs(t)
		options.Name, options.Priority, options.Affinity = "mixer é", thread.Low, all[len(all)-1:]
		th := start(t, nil, options)
		check := func(want settingsInOS) {
			assert.Equal(t, want, askOS(t, th))
			priority, priorityErr := th.Priority()
			cpus, affinityErr := th.Affinity()
			require.NoError(t, errors.Join(priorityErr, affinityErr))
			assert.Equal(t, want, settingsInOS{th.Name(), priority, cpus})
		}
		check(settingsInOS{options.Name, options.Priority, options.Affinity})

		require.NoError(t, errors.Join(th.SetName("renamed"), th.SetPriority(thread.Lowest), th.SetAffinity(all)))
		check(settingsInOS{"renamed", thread.Lowest, all})
	})
}

func TestRaisedPriorityIsInForceOrRefused(t *testing.T) {
	th := thread.New(nil, thread.Options{Priority: thread.High})
	if err := th.Start(); err != nil {
		assert.ErrorIs(t, err, os.ErrPermission)
		assert.ErrorContains(t, err, "priority high")
		return
	}
	defer th.Interrupt(nil)
	assert.Equal(t, thread.High, askOS(t, th).priority)
}

func TestAThousandThreadsLeaveNothingBehind(t *testing.T) {
	onEachKindOfThread(t, func(t *testing.T, options thread.Options) {
		if !testenv.Isolate(t, "GOMAXPROCS=2") {
			return
		}
		// Go keeps idle threads, and handles for each native thread it has seen at once.
		const total, atOnce, keptByGo = 1000, 10, 10
		wave := func() {
			var threads [atOnce]*thread.Thread
			for i := range threads {
				threads[i] = thread.New(nil, options)
				require.NoError(t, threads[i].Start())
			}
			for _, th := range threads {
				th.Interrupt(errStop)
				require.Equal(t, errStop, th.Join(patient(t)))
			}
			failing := options
			failing.Affinity = []int{osthread.MaxCPUs - 1}
			require.Error(t, thread.New(nil, failing).Start())
		}
		count := func() (threads, handles int) {
			list, err := thread.List()
			require.NoError(t, err)
			return len(list), openHandles(t)
		}
		wave()
		threadsBefore, handlesBefore := count()
		for range total / atOnce {
			wave()
		}
		var threads, handles int
		testenv.Eventually(t, "the counts go back down", func() bool {
			threads, handles = count()
			return threads <= threadsBefore+keptByGo && handles <= handlesBefore+keptByGo*handlesPerThread
		})
		t.Logf("threads %d to %d, handles %d to %d", threadsBefore, threads, handlesBefore, handles)
	})
}

func TestAttachLeavesItsOSThreadAsItFoundIt(t *testing.T) {
	read := func() settingsInOS {
		name, nameErr := osthread.Name(osthread.Self())
		level, priorityErr := osthread.Priority(osthread.Self())
		assert.NoError(t, errors.Join(nameErr, priorityErr))
		return settingsInOS{name, thread.Priority(level), availableCPUs(t)}
	}
	done := make(chan struct{})
	require.NoError(t, osthread.Spawn(0, func() {
		defer close(done)
		before := read()
		// Without privilege, Linux refuses the priority after the affinity has been set.
		err := thread.Attach(func(*thread.Thread) error { return nil }, thread.Options{Affinity: before.cpus[:1], Priority: thread.High})
		assert.True(t, err == nil || errors.Is(err, os.ErrPermission), err)
		assert.Equal(t, before, read())

		assert.NoError(t, thread.Attach(func(self *thread.Thread) error {
			assert.Equal(t, "one", read().name)
			return errors.Join(self.SetName("two"), self.SetAffinity(before.cpus[:1]))
		}, thread.Options{Name: "one"}))
		assert.Equal(t, before, read())
	}))
	testenv.Receive(t, "the checks", done)
}
