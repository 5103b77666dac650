package goroutine_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/proptest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleID() {
	other := make(chan int64)
	go func() { other <- goroutine.ID() }()
	fmt.Println(goroutine.ID() == <-other)
	// Output: false
}

func assertOwnID(t *testing.T, id int64) {
	t.Helper()
	assert.True(t, strings.HasPrefix(string(debug.Stack()), fmt.Sprintf("goroutine %d ", id)), id)
}

func TestFastIDIsRightInThisGoRelease(t *testing.T) {
	assertOwnID(t, goroutine.ID())
	require.True(t, goroutine.Trusted(), "sections would work, but slowly")
	assert.Zero(t, goroutine.Doubt())
	assert.Zero(t, testing.AllocsPerRun(10, func() { goroutine.ID() }), "a stack dump allocates")
	<-locktest.Crowd(20, func(int) {
		assertOwnID(t, goroutine.ID())
		assertOwnID(t, goroutine.Unchecked())
	})
}

func TestIDsAreNotReused(t *testing.T) {
	seen := map[int64]bool{}
	for range 1000 {
		<-testenv.Go(func() { seen[goroutine.ID()] = true })
	}
	require.Len(t, seen, 1000)
}

func TestSectionsExcludeWhenTheOffsetIsNotFound(t *testing.T) {
	goroutine.Forget(t, true)
	assertOwnID(t, goroutine.ID())
	for _, subject := range proptest.Subjects() {
		subject.Check(t, proptest.FromSeed(1))
	}
	assert.False(t, goroutine.Trusted())
	assert.NotZero(t, goroutine.Doubt())
}

func TestOffsetMustFitBothGoroutines(t *testing.T) {
	type record = [64]int64
	assert.EqualValues(t, 24, goroutine.CommonOffset(&record{1, 1, 0, 1}, 1, &record{7, 0, 7, 7}, 7))
	assert.Zero(t, goroutine.CommonOffset(&record{1: 1}, 1, &record{2: 7}, 7))
}

// This is the first use in the process, on the startup thread and before any init function here.
var earlyID, earlyTrusted = goroutine.ID(), goroutine.Trusted()

func TestFirstUseMayBeInAnInitialiser(t *testing.T) {
	assert.EqualValues(t, 1, earlyID)
	assert.True(t, earlyTrusted)
}

func TestFirstUseMayBeInABubble(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		goroutine.Forget(t, false)
		assertOwnID(t, goroutine.ID())
		require.True(t, goroutine.Trusted())
	})
}

func TestFirstUsesMayRaceAndLeaveNoGoroutine(t *testing.T) {
	goroutine.Forget(t, false)
	<-locktest.Crowd(20, func(i int) {
		if i%2 == 0 {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
		}
		assertOwnID(t, goroutine.ID())
	})
	assert.True(t, goroutine.Trusted())
	assert.NotContains(t, testenv.Stacks(), "iter.Pull")
}

func BenchmarkUnchecked(b *testing.B) {
	for b.Loop() {
		goroutine.Unchecked()
	}
}

func deeplyAsleep(depth int, until <-chan struct{}) {
	if depth > 0 {
		deeplyAsleep(depth-1, until)
	}
	<-until
}

func TestStacksHasEveryGoroutineHoweverLongTheDump(t *testing.T) {
	const goroutines = 50
	ids := make(chan int64, goroutines)
	done := locktest.Crowd(goroutines, func(int) {
		ids <- goroutine.ID()
		deeplyAsleep(40, t.Context().Done())
	})
	t.Cleanup(func() { <-done })
	var all []int64
	for range goroutines {
		all = append(all, <-ids)
	}
	testenv.Eventually(t, "every stack in full", func() bool {
		stacks := goroutine.Stacks()
		return !slices.ContainsFunc(all, func(id int64) bool { return strings.Count(stacks[id], ".deeplyAsleep(") != 41 })
	})
}
