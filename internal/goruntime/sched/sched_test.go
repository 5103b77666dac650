package sched_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleNow() {
	start := sched.Now()
	time.Sleep(time.Millisecond)
	fmt.Println(sched.Now()-start >= time.Millisecond)
	// Output: true
}

func TestEachBubbleHasANumberOfItsOwn(t *testing.T) {
	seen := map[uint32]bool{sched.Bubble(): true}
	require.True(t, seen[0])
	for range 12 {
		locktest.Bubble(t, func(t *testing.T) {
			id := sched.Bubble()
			require.False(t, seen[id])
			seen[id] = true
			<-testenv.Go(func() { assert.Equal(t, id, sched.Bubble()) })
		})
	}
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
