package sched_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExamplePark() {
	handle := new(atomic.Uintptr)
	go func() {
		// A word that is not zero keeps the sleeper awake, if it has yet to park.
		if parked := handle.Swap(1); parked != 0 {
			sched.Ready(parked)
		}
	}()
	sched.Park(handle)
	fmt.Println("awake")
	// Output: awake
}

func TestParkReturnsAtOnceIfTheWordIsNotZero(t *testing.T) {
	word := new(atomic.Uintptr)
	word.Store(1)
	testenv.Finishes(t, "Park", func() { sched.Park(word) })
	require.Equal(t, uintptr(1), word.Load())
}

func TestParkedGoroutineShowsAsACondWaitAndSurvivesACollection(t *testing.T) {
	word := new(atomic.Uintptr)
	var id atomic.Int64
	done := locktest.GoAsleep(t, func() {
		id.Store(goroutine.ID())
		sched.Park(word)
	})
	testenv.Eventually(t, "the handle", func() bool { return word.Load() != 0 })
	runtime.GC()
	assert.Contains(t, goroutine.Stacks()[id.Load()], "[sync.Cond.Wait]")
	assert.Zero(t, word.Load()%4)
	sched.Ready(word.Load())
	testenv.Receive(t, "the readied goroutine", done)
}

func TestParkLetsABubblesClockRun(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		word, start := new(atomic.Uintptr), time.Now()
		time.AfterFunc(time.Hour, func() { sched.Ready(word.Load()) })
		sched.Park(word)
		require.Equal(t, time.Hour, time.Since(start))
	})
}

func TestSemaphoreCountsReleases(t *testing.T) {
	s := new(sched.Semaphore)
	s.Release()
	testenv.Finishes(t, "Acquire", s.Acquire)
	second := locktest.GoAsleep(t, s.Acquire)
	s.Release()
	testenv.Receive(t, "the second Acquire", second)
}

// If the wait were durable, the bubble would have nothing left to run and would panic.
func TestSemaphoreIsNotDurableInABubble(t *testing.T) {
	s := new(sched.Semaphore)
	var id atomic.Int64
	released := testenv.Go(func() {
		defer s.Release()
		testenv.Eventually(t, "the wait", func() bool { return strings.Contains(goroutine.Stacks()[id.Load()], "[semacquire, synctest") })
	})
	locktest.Bubble(t, func(*testing.T) {
		id.Store(goroutine.ID())
		s.Acquire()
	})
	<-released
}

func TestInBubbleIsTrueInABubbleOnly(t *testing.T) {
	require.False(t, sched.InBubble())
	locktest.Bubble(t, func(t *testing.T) {
		require.True(t, sched.InBubble())
		time.Sleep(200 * 365 * 24 * time.Hour)
		<-testenv.Go(func() { assert.True(t, sched.InBubble()) })
	})
}

func TestNowIsTheRealClockEvenInABubble(t *testing.T) {
	start := sched.Now()
	time.Sleep(time.Millisecond)
	require.GreaterOrEqual(t, sched.Now()-start, time.Millisecond)
	locktest.Bubble(t, func(t *testing.T) {
		time.Sleep(24 * time.Hour)
		require.Less(t, sched.Now()-start, time.Hour)
		locktest.Work(time.Microsecond) // Ends only if the clock runs while the bubble's does not.
	})
}

func TestNobodySpinsOnOneP(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	require.False(t, sched.CanSpin())
}

func TestYieldRunsAReadyGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var ran atomic.Bool
	go ran.Store(true)
	// Far too few turns for preemption to do it. Under -race the scheduler shuffles.
	for i := 0; i < 100 && !ran.Load(); i++ {
		sched.Yield()
	}
	require.True(t, ran.Load())
}

// A count of zero would wrap round, and pause for most of a minute.
func TestPauseOfNoTimeEnds(t *testing.T) {
	testenv.Finishes(t, "Pause", func() {
		for range 1000 {
			sched.Pause(0)
			sched.Pause(-1)
		}
	})
}

// A waiter that naps may have others depending on it, and a bubble's clock may be stopped.
func TestNapTakesRealTimeAndNoneOfABubbles(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		const naps = 1000
		start, bubbleStart := sched.Now(), time.Now()
		for range naps {
			sched.Nap()
		}
		require.Zero(t, time.Since(bubbleStart))
		if runtime.GOOS == "linux" { // Elsewhere it is a pause, of no promised length.
			require.GreaterOrEqual(t, sched.Now()-start, naps*time.Microsecond)
		}
	})
}
