//go:build darwin || openbsd || solaris || aix || (linux && pthread)

package pthread_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
