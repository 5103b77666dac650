package critical_test

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func TestEveryCallReentersAndOnlyTheLastUnlockReleases(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		calls := slices.Concat(locktest.Calls(), locktest.Calls())
		for i, call := range calls {
			require.Equal(t, i, s.Depth())
			call.Take(s)
		}
		require.True(t, s.TryLockFor(0))
		waiters := locktest.Queue(t, s, 3)
		for depth := len(calls) + 1; depth > 0; depth-- {
			require.Equal(t, depth, s.Depth())
			require.False(t, locktest.IsFree(s))
			s.Unlock()
		}
		require.Zero(t, s.Depth())
		testenv.Receive(t, "the waiters", waiters)
	})
}

func TestGoroutineThatWaitedOwnsTheSectionAndReenters(t *testing.T) {
	for _, call := range locktest.Waits() {
		t.Run(call.Name, func(t *testing.T) {
			locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
				release := locktest.Hold(t, s)
				done := testenv.Go(func() {
					call.Take(s)
					defer s.Unlock()
					s.Do(func() { assert.Equal(t, 2, s.Depth()) })
				})
				locktest.AwaitWaiters(t, s, 1)
				release()
				testenv.Receive(t, "the waiter", done)
			})
		})
	}
}

func TestFailedCallsGiveNoLevel(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		release := locktest.Hold(t, s)
		require.False(t, s.TryLock())
		require.False(t, s.TryLockFor(time.Millisecond))
		require.False(t, locktest.Within(time.Millisecond, s.LockContext))
		require.Zero(t, s.Depth())
		release()
		s.Do(func() {
			require.ErrorIs(t, s.LockContext(locktest.Cancelled()), context.Canceled)
			require.Equal(t, 1, s.Depth())
		})
	})
}

func TestEnterLeaveAndDoUseTheGlobalSection(t *testing.T) {
	require.Same(t, critical.Global(), critical.Global())
	critical.Enter()
	critical.Do(func() { require.Equal(t, 2, critical.Global().Depth()) })
	critical.Leave()
	require.Contains(t, locktest.PanicOf(critical.Leave), "Leave or Unlock of the global section that is not locked")
	locktest.RequireAtRest(t, critical.Global())
}

func TestReentryDoAndUnlockedDoNotAllocate(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		require.Zero(t, testing.AllocsPerRun(100, func() {
			s.Do(func() {
				for _, took := range [...]bool{s.TryLock(), s.TryLockFor(time.Hour), s.LockContext(context.Background()) == nil} {
					if took {
						s.Unlock()
					}
				}
				s.Do(func() { s.Unlocked(func() {}) })
			})
		}))
	})
}

// eachExit runs test for each way out of a function. It gives test a goroutine to lose.
func eachExit(t *testing.T, test func(t *testing.T, s *critical.Section, exit func())) {
	for name, exit := range map[string]func(){"return": func() {}, "panic": func() { panic("panic") }, "Goexit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
				how := "Goexit"
				testenv.Finishes(t, "the exit", func() { how = cmp.Or(locktest.PanicOf(func() { test(t, s, exit) }), "return") })
				require.Equal(t, name, how)
			})
		})
	}
}

func TestDoGivesUpItsOneLevelHoweverItEnds(t *testing.T) {
	eachExit(t, func(t *testing.T, s *critical.Section, exit func()) {
		s.Do(func() {
			defer func() { assert.Equal(t, 1, s.Depth()) }()
			s.Do(exit)
		})
	})
}

func TestUnlockedReleasesEveryLevelAndRestoresThemHoweverItEnds(t *testing.T) {
	eachExit(t, func(t *testing.T, s *critical.Section, exit func()) {
		const depth = 3
		for range depth {
			s.Lock()
			defer s.Unlock()
		}
		defer func() { assert.Equal(t, depth, s.Depth()) }()
		s.Unlocked(func() {
			assert.Zero(t, s.Depth())
			assert.True(t, locktest.IsFree(s))
			s.Do(func() { assert.Equal(t, 1, s.Depth()) })
			exit()
		})
	})
}

func TestUnlockedWaitsForWhoeverTookTheSectionMeanwhile(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		outside, goOn := make(chan struct{}), make(chan struct{})
		done := testenv.Go(func() {
			s.Do(func() {
				s.Do(func() {
					s.Unlocked(func() {
						close(outside)
						<-goOn
					})
					assert.Equal(t, 2, s.Depth())
				})
			})
		})
		testenv.Receive(t, "Unlocked", outside)
		release := locktest.Hold(t, s)
		close(goOn)
		locktest.AwaitWaiters(t, s, 1)
		release()
		testenv.Receive(t, "the end of Unlocked", done)
	})
}

func TestReleaseByANonHolderPanicsAndChangesNothing(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		for name, call := range map[string]func(){
			"Unlock":   s.Unlock,
			"Unlocked": func() { s.Unlocked(func() { t.Error("Unlocked called its function") }) },
		} {
			require.Regexp(t, `^critical: .*`+name+` of .* that is not locked$`, locktest.PanicOf(call))
			for depth := 1; depth <= 2; depth++ {
				s.Lock()
				var message string
				testenv.Finishes(t, name, func() { message = locktest.PanicOf(call) })
				require.Regexp(t, fmt.Sprintf(`^critical: .*%s of .* another goroutine holds \(goroutine %d\)$`, name, goroutine.ID()), message)
				require.Equal(t, depth, s.Depth())
			}
			s.Unlock()
			s.Unlock()
		}
	})
}

func TestDepthOverflowPanicsAndChangesNothing(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		state := (*lockstate.Section)(unsafe.Pointer(s))
		s.Lock()
		defer s.Unlock()
		state.SetExtra(math.MaxInt32 - 2)
		defer state.SetExtra(0)
		s.Lock()
		for _, call := range locktest.Calls() {
			require.Equal(t, "critical: "+call.Name+" would overflow the depth of the section", locktest.PanicOf(func() { call.Take(s) }))
			require.Equal(t, math.MaxInt32, s.Depth())
		}
		s.Unlocked(func() {})
		require.Equal(t, math.MaxInt32, s.Depth())
	})
}

// The runtime gives a dead goroutine's descriptor to the next one, and its thread goes too.
func TestNewcomerIsNotTakenForAHolderThatHasGone(t *testing.T) {
	for name, s := range map[string]*critical.Section{"Section": new(critical.Section), "Global": critical.Global()} {
		t.Run(name, func(t *testing.T) {
			if s == critical.Global() && !testenv.Isolate(t) {
				return
			}
			<-testenv.Go(func() {
				if runtime.GOARCH != "wasm" { // It has no thread to spare.
					runtime.LockOSThread()
				}
				s.Lock()
			})
			for range 100 {
				<-testenv.Go(func() {
					assert.Zero(t, s.Depth())
					assert.False(t, s.TryLock())
					assert.Panics(t, s.Unlock)
				})
			}
			testenv.Finishes(t, "limited waits to run out", func() {
				assert.False(t, s.TryLockFor(time.Millisecond))
				assert.False(t, locktest.Within(time.Millisecond, s.LockContext))
			})
		})
	}
}

func TestPullIteratorDoesNotHoldItsCallersSection(t *testing.T) {
	locktest.EachSection(t, func(t *testing.T, s *critical.Section) {
		next, stop := iter.Pull(func(yield func(int) bool) { yield(s.Depth()) })
		defer stop()
		s.Do(func() {
			depth, ok := next()
			require.True(t, ok)
			require.Zero(t, depth)
		})
	})
}
