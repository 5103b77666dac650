package goroutine_test

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/petermattis/goid"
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

func TestWrongFastIDIsNoticedAndSectionsStillExclude(t *testing.T) {
	for name, wrong := range map[string]func(caller int64) int64{
		"always zero":                func(int64) int64 { return 0 },
		"right for the first caller": func(caller int64) int64 { return caller },
		"off by one":                 func(int64) int64 { return goid.Get() + 1 },
		"wrong for the first caller": func(caller int64) int64 {
			if id := goid.Get(); id != caller {
				return id
			}
			return 0
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller := goid.Get()
			assertOwnID(t, goroutine.CheckAgainst(t, func() int64 { return wrong(caller) }))
			assertOwnID(t, goroutine.ID())
			for _, subject := range proptest.Subjects() {
				subject.Check(t, proptest.FromSeed(1))
			}
			require.False(t, goroutine.Trusted())
		})
	}
}

func TestFirstUseMayBeInABubble(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		assertOwnID(t, goroutine.CheckAgainst(t, goid.Get))
		require.True(t, goroutine.Trusted())
	})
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
