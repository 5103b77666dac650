//go:build darwin || openbsd || solaris || aix || (linux && pthread)

package pthread_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/sys/blocking"
	"github.com/threadcritical/threadcritical/internal/sys/pthread"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleMutex() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	mutex := new(pthread.Mutex)
	fmt.Println(mutex.Init(), mutex.TryLock(), mutex.TryLock())
	mutex.Unlock()
	mutex.Destroy()
	// Output: <nil> true false
}

// This goes through every binding, so it fails if Go changes how libc is reached.
func TestWaitEndsAtItsDeadlineOrOnASignal(t *testing.T) {
	mutex, cond, timeout := new(pthread.Mutex), new(pthread.Cond), new(pthread.Timeout)
	require.NoError(t, mutex.Init())
	require.NoError(t, cond.Init())
	wait := func(d time.Duration) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		assert.True(t, mutex.TryLock())
		assert.True(t, cond.WaitUntil(mutex, timeout, pthread.Now()+d))
		mutex.Unlock()
	}

	start := time.Now()
	testenv.Finishes(t, "the deadline", func() { wait(20 * time.Millisecond) })
	require.Greater(t, time.Since(start), 10*time.Millisecond)

	done := testenv.Go(func() { wait(time.Hour) })
	testenv.Eventually(t, "a signal to arrive", func() bool {
		cond.Signal()
		select {
		case <-done:
			return true
		default:
			return false
		}
	})
}

func TestWaitGivesUpItsP(t *testing.T) {
	if runtime.GOOS == "linux" && !blocking.Supported {
		t.Skipf("the pthread tag waits through cgo on %s", runtime.GOARCH)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	mutex, cond, timeout := new(pthread.Mutex), new(pthread.Cond), new(pthread.Timeout)
	require.NoError(t, mutex.Init())
	require.NoError(t, cond.Init())
	require.True(t, mutex.TryLock())
	defer mutex.Unlock()
	testenv.GivesUpP(t, func() { assert.True(t, cond.WaitUntil(mutex, timeout, 0)) })
}

// The sleep may run on a stack that the runtime did not switch to, which must not confuse its stack walks.
func TestWaitsSurviveProfilingAndCollection(t *testing.T) {
	if err := pprof.StartCPUProfile(io.Discard); err == nil { // Otherwise go test is profiling already.
		defer pprof.StopCPUProfile()
	}
	var sleepers sync.WaitGroup
	for range 4 {
		sleepers.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			mutex, cond, timeout := new(pthread.Mutex), new(pthread.Cond), new(pthread.Timeout)
			assert.NoError(t, errors.Join(mutex.Init(), cond.Init()))
			assert.True(t, mutex.TryLock())
			defer mutex.Unlock()
			for i := range 10_000 {
				assert.True(t, cond.WaitUntil(mutex, timeout, 0))
				if i%1000 == 0 {
					runtime.GC()
					testenv.Stacks()
				}
			}
		})
	}
	sleepers.Wait()
}
