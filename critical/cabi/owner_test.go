//go:build cgo

package cabi_test

import (
	"context"
	"iter"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

var (
	section = critical.Global()
	state   = lockstate.GlobalSection()
)

// pinned reports whether the goroutine is locked to its thread.
func pinned() bool {
	stack := make([]byte, 128)
	header, _, _ := strings.Cut(string(stack[:runtime.Stack(stack, false)]), "\n")
	return strings.Contains(header, "locked to thread")
}

func assertDepth(t *testing.T, want int) {
	t.Helper()
	assert.Equal(t, want, section.Depth(), "depth in Go")
	assert.Equal(t, want, ctest.Depth(), "depth in C")
}

func assertFree(t *testing.T) {
	t.Helper()
	assertDepth(t, 0)
	assert.EqualValues(t, 1, ctest.StartTrying().Join(), "another thread can enter")
	assert.Zero(t, state.Goroutine.Load())
}

// holdInC returns a C thread that holds the section.
func holdInC(t *testing.T) ctest.Thread {
	t.Helper()
	holder := ctest.StartHolding()
	testenv.Eventually(t, "C to enter", func() bool { return holder.Result() == 1 })
	return holder
}

func TestReentryAcrossTheBoundaryCountsAsOneDepth(t *testing.T) {
	var descend func(depth int)
	descend = func(depth int) {
		assertDepth(t, depth)
		switch {
		case depth >= 200:
			assert.Zero(t, ctest.StartTrying().Join(), "another thread is kept out")
		case depth%2 == 0:
			critical.Do(func() { descend(depth + 1) })
		default:
			ctest.CallHolding(func() { descend(depth + 1) })
		}
		assertDepth(t, depth)
	}
	descend(0)
	ctest.CallHolding(func() { descend(1) })
	ctest.StartCallingHeld(func() { descend(1) }).Join()
	assertFree(t)
	assert.False(t, pinned())
}

func TestEveryWayInReentersALevelTakenOnTheOtherSide(t *testing.T) {
	ctest.CallHolding(func() {
		assert.True(t, section.TryLock())
		assert.True(t, section.TryLockFor(-1))
		assert.NoError(t, section.LockContext(t.Context()))
		assert.True(t, ctest.Locker{}.TryLock())
		assert.True(t, ctest.Locker{}.TryLockFor(-1))
		assertDepth(t, 6)
		ctest.Locker{}.Unlock()
		ctest.Locker{}.Unlock()
		for range 3 {
			critical.Leave()
		}
	})
	assertFree(t)
	assert.False(t, pinned())
}

func TestGoroutineIsPinnedOnlyWhileItHolds(t *testing.T) {
	critical.Enter()
	assert.Equal(t, goroutine.ID(), state.Goroutine.Load())
	critical.Do(func() {})
	assert.True(t, pinned())
	critical.Leave()
	assert.False(t, pinned())

	holder := holdInC(t)
	assert.False(t, section.TryLock())
	assert.False(t, section.TryLockFor(time.Millisecond))
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, section.LockContext(ctx), context.DeadlineExceeded)
	assert.False(t, pinned())
	holder.Stop()
}

func TestTheCallersOwnPinIsKept(t *testing.T) {
	runtime.LockOSThread()
	ctest.Enter()
	critical.Leave()
	critical.Do(func() {})
	assertFree(t)
	assert.True(t, pinned())
	runtime.UnlockOSThread()
	assert.False(t, pinned())
}

func TestLevelEnteredInGoCanBeLeftInC(t *testing.T) {
	for range 3 {
		critical.Enter()
		ctest.Leave()
		assertFree(t)
	}
	testenv.Finishes(t, "another holder", func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		critical.Do(func() {})
		assert.True(t, pinned(), "it does not pay for the pin that C could not undo")
	})
	critical.Do(func() {})
	assert.False(t, pinned(), "the next level left in Go undoes it")
}

func TestGoroutineStaysPinnedUntilItsOutermostLevelIsLeft(t *testing.T) {
	critical.Enter()
	ctest.Enter()
	critical.Leave()
	require.True(t, pinned())
	critical.Leave()
	assert.False(t, pinned())
	assertFree(t)
}

func TestCallbackCanReturnToCWithALevel(t *testing.T) {
	ctest.StartCallingHeld(func() {
		critical.Leave()
		critical.Enter() // For C to leave.
	}).Join()
	assertFree(t)
}

func TestUnlockedLetsGoOfTheLevelsOfBothSides(t *testing.T) {
	inner := func() {
		depth := section.Depth()
		section.Unlocked(func() { assertFree(t) })
		assertDepth(t, depth)
	}
	ctest.CallHolding(inner)
	assert.False(t, pinned())
	ctest.CallHolding(func() { critical.Do(inner) })
	assert.False(t, pinned())
	critical.Do(func() {
		ctest.CallHolding(inner)
		section.Unlocked(func() { assert.False(t, pinned()) })
		assert.True(t, pinned())
	})
	assert.False(t, pinned())
	assertFree(t)
}

func TestIteratorPulledInsideTheSectionSharesIt(t *testing.T) {
	critical.Do(func() {
		next, stop := iter.Pull(func(yield func(int) bool) {
			critical.Do(func() { yield(section.Depth()) })
		})
		defer stop()
		depth, _ := next()
		assert.Equal(t, 2, depth)
	})
	assertFree(t)
}

func TestNewThreadIsNotTakenForAnOwnerThatExited(t *testing.T) {
	for name, abandon := range map[string]func(){
		"C":  func() { ctest.StartAbandoning().Join() },
		"Go": func() { <-testenv.Go(critical.Enter) },
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Isolate(t) {
				return
			}
			abandon()
			// The C library hands each of these the stack and thread pointer of the last.
			for range 20 {
				assert.Zero(t, ctest.StartTrying().Join())
				ctest.StartCalling(func() { assert.False(t, section.TryLock()) }).Join()
				testenv.Finishes(t, "a goroutine's try", func() { assert.False(t, section.TryLock()) })
			}
			assert.Zero(t, ctest.StartWaiting(time.Millisecond).Join())
		})
	}
}

func TestLeaveInGoPanicsUnlessTheThreadHolds(t *testing.T) {
	assert.PanicsWithValue(t, "critical: Leave or Unlock of the global section that is not locked", critical.Leave)
	holder := holdInC(t)
	assert.PanicsWithValue(t, "critical: Leave or Unlock of the global section that another thread holds", critical.Leave)
	assert.Panics(t, func() { section.Unlocked(func() {}) })
	assert.False(t, pinned())
	holder.Stop()
	assertFree(t)
}

func TestEnterInGoPanicsAtTheGreatestDepth(t *testing.T) {
	critical.Do(func() {
		state.Section.SetExtra(lockstate.MaxDepth - 1)
		assert.Panics(t, critical.Enter)
		assertDepth(t, lockstate.MaxDepth)
		state.Section.SetExtra(0)
	})
	assert.False(t, pinned())
}

func TestMisuseInCAbortsWithAMessage(t *testing.T) {
	for message, misuse := range map[string]func(*testing.T){
		"threadcritical_leave of a section that is not locked":        func(*testing.T) { ctest.Leave() },
		"threadcritical_leave of a section that another thread holds": func(t *testing.T) { holdInC(t); ctest.Leave() },
		"entering would overflow the depth": func(*testing.T) {
			critical.Enter()
			state.Section.SetExtra(lockstate.MaxDepth - 1)
			ctest.Enter()
		},
	} {
		t.Run(message, func(t *testing.T) {
			if testenv.InChild(t) {
				misuse(t)
				return
			}
			output, err := testenv.Child(t).CombinedOutput()
			assert.Error(t, err)
			assert.Contains(t, string(output), "threadcritical: "+message)
		})
	}
}
