package test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// eachPair runs test on every way to hold a lock and to wait for it, but for the global section,
// whose first waiter sleeps in the OS.
func eachPair(t *testing.T, test func(t *testing.T, pair func() (holder, waiter locktest.Lock))) {
	eachOwned(t, func(t *testing.T, kind locktest.Kind) {
		test(t, func() (_, _ locktest.Lock) { l := kind.New(); return l, l })
	})
	t.Run("reader behind a writer", func(t *testing.T) {
		test(t, func() (_, _ locktest.Lock) { rw := new(threadcritical.RWMutex); return rw, locktest.ReadSide(rw) })
	})
	t.Run("writer behind a reader", func(t *testing.T) {
		test(t, func() (_, _ locktest.Lock) { rw := new(threadcritical.RWMutex); return locktest.ReadSide(rw), rw })
	})
}

//go:noinline
func culprit(l locktest.Lock) { l.Unlock() }

// blame returns the delay that the mutex profile puts down to culprit, and to the watchdog.
func blame() (culprit, watchdog int64) {
	size, _ := runtime.MutexProfile(nil)
	records := make([]runtime.BlockProfileRecord, size+100)
	size, _ = runtime.MutexProfile(records)
	for _, record := range records[:size] {
		switch {
		case calls(record.Stack(), "test.culprit"):
			culprit += record.Cycles
		case calls(record.Stack(), ".rescue"):
			watchdog += record.Cycles
		}
	}
	return culprit, watchdog
}

func calls(stack []uintptr, function string) bool {
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, function) {
			return true
		}
	}
	return false
}

func TestMutexProfileBlamesTheHolder(t *testing.T) {
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	eachPair(t, func(t *testing.T, pair func() (_, _ locktest.Lock)) {
		holder, waiter := pair()
		culpritBefore, watchdogBefore := blame()
		holder.Lock()
		done := locktest.GoAsleep(t, func() { locktest.Visit(waiter, locktest.Lock.Lock) })
		locktest.AwaitNoWatchdog(t)
		culprit(holder)
		testenv.Receive(t, "the waiter", done)
		culpritAfter, watchdogAfter := blame()
		assert.Greater(t, culpritAfter, culpritBefore)
		assert.Equal(t, watchdogBefore, watchdogAfter)
	})
}

func TestWaitMetricCountsOurWaiters(t *testing.T) {
	waited := func() time.Duration {
		sample := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
		metrics.Read(sample)
		return time.Duration(sample[0].Value.Float64() * float64(time.Second))
	}
	eachPair(t, func(t *testing.T, pair func() (_, _ locktest.Lock)) {
		// The runtime times one wait in eight, so some of these are as good as sure to count.
		const waiters, hold = 200, 20 * time.Millisecond
		holder, waiter := pair()
		before := waited()
		holder.Lock()
		done := locktest.Crowd(waiters, func(int) { locktest.Visit(waiter, locktest.Lock.Lock) })
		locktest.AwaitWaiters(t, waiter, waiters)
		time.Sleep(hold)
		holder.Unlock()
		testenv.Receive(t, "the waiters", done)
		assert.Greater(t, waited()-before, 4*hold)
	})
}

func TestStackDumpShowsWhichLockIsWaitedFor(t *testing.T) {
	eachPair(t, func(t *testing.T, pair func() (_, _ locktest.Lock)) {
		for _, call := range locktest.Waits() {
			holder, waiter := pair()
			holder.Lock()
			done := locktest.GoAsleep(t, func() { locktest.Visit(waiter, call.Take) })
			assert.Regexp(t, fmt.Sprintf(`threadcritical\.\(\*\w*Mutex\)\.\w+\(%p[,)]`, waiter), testenv.Stacks(), call.Name)
			holder.Unlock()
			testenv.Receive(t, "the waiter", done)
		}
	})
}

//go:noinline
func stuckForGood(wait func()) { wait() }

func TestLeakProfileListsStuckWaiters(t *testing.T) {
	profile := pprof.Lookup("goroutineleak")
	if profile == nil {
		t.Skip("this Go release has no leak profile")
	}
	check := func(t *testing.T, newWait func() func()) {
		if !testenv.Isolate(t, testenv.PromptExit) { // The waiters stay for good.
			return
		}
		leaked := func() int {
			var text strings.Builder
			require.NoError(t, profile.WriteTo(&text, 1))
			return strings.Count(text.String(), "stuckForGood")
		}
		reachable := newWait()
		locktest.GoAsleep(t, func() { stuckForGood(reachable) })
		locktest.AwaitNoWatchdog(t)
		require.Zero(t, leaked(), "somebody could still wake it")
		runtime.KeepAlive(reachable)
		testenv.Eventually(t, "the leak to be listed", func() bool { return leaked() > 0 })
	}
	eachPair(t, func(t *testing.T, pair func() (_, _ locktest.Lock)) {
		check(t, func() func() {
			holder, waiter := pair()
			<-testenv.Go(holder.Lock)
			return waiter.Lock
		})
	})
	for name, newWait := range map[string]func() func(){
		"Auto":   func() func() { return new(event.Auto).Wait },
		"Manual": func() func() { return new(event.Manual).Wait },
		"Cond": func() func() {
			c := threadcritical.NewCond(new(threadcritical.Mutex))
			c.L.Lock()
			return c.Wait
		},
	} {
		t.Run(name, func(t *testing.T) { check(t, newWait) })
	}
}
