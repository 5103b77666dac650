//go:build unix

package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func processorTime(t *testing.T) time.Duration {
	var usage unix.Rusage
	require.NoError(t, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Other load cannot add to this process's own time, but a collection or a cold cache
// can. So one quiet window is enough, and waiters that poll never give one.
func TestWaitersBehindALongHoldUseUnderOnePercentOfACore(t *testing.T) {
	if testenv.Emulated() {
		t.Skip("no processor clock that leaves out the emulator's own work")
	}
	const window = 400 * time.Millisecond // Many times the longest sleep of any waiter.
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		if !isolateWithFewPs(t) {
			return
		}
		release := locktest.Hold(t, l)
		done := locktest.Queue(t, l, 100)
		testenv.Eventually(t, "a quiet window", func() bool {
			before := processorTime(t)
			time.Sleep(window)
			used := processorTime(t) - before
			t.Logf("%.2f%% of a core", 100*used.Seconds()/window.Seconds())
			return used < window/100
		})
		release()
		testenv.Receive(t, "the waiters", done)
	})
}
