//go:build darwin || openbsd || solaris || aix || (linux && pthread)

package threadcritical

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/sys/pthread"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

const slotWithSleeper = lockstate.SlotBorrowed | lockstate.SlotAsleep

// NudgeOSSleeper relies on NextSlot, which changes only after a sleeper has let
// go of its mutex and been signalled.
func NudgeOSSleeper(s *lockstate.Sleep) bool {
	s.NextSlot.Store(0)
	osWake(s)
	return s.NextSlot.Load() != 0
}

func BreakOSObject(t *testing.T) *atomic.Int32 {
	working, failures := initCond, new(atomic.Int32)
	t.Cleanup(func() { initCond = working })
	initCond = func(*pthread.Cond) error {
		failures.Add(1)
		return syscall.ENOMEM
	}
	return failures
}

func passedOver(s *lockstate.Sleep) bool {
	for i := range s.Slots {
		if s.Slots[i].State.Load() == slotWithSleeper {
			return true
		}
	}
	return false
}

// sleepInSlot starts one sleep, and returns once it is in the wait of that slot.
func sleepInSlot(t *testing.T, s *lockstate.Sleep, index int) (woken <-chan struct{}) {
	t.Helper()
	slot := &s.Slots[index]
	woken = testenv.Go(func() { osSleep(s, s.Generation.Load(), untilWoken) })
	testenv.Eventually(t, "a sleeper in the slot", func() bool {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		mutex, _ := slotObjects(slot)
		if slot.State.Load() != slotWithSleeper || !mutex.TryLock() {
			return false
		}
		mutex.Unlock()
		return true
	})
	return woken
}

func TestPthreadWakePassesASleeperFrozenWithItsMutex(t *testing.T) {
	s := new(lockstate.Sleep)
	frozen, running := sleepInSlot(t, s, 0), sleepInSlot(t, s, 1)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	mutex, _ := slotObjects(&s.Slots[0])
	require.True(t, mutex.TryLock())

	testenv.Finishes(t, "the wake", func() { osWake(s) })
	testenv.Receive(t, "the running sleeper", running)

	mutex.Unlock()
	osWake(s)
	testenv.Receive(t, "the resumed sleeper", frozen)
}

func TestPthreadWakeDoesNotSignalASleeperThatIsTimingOut(t *testing.T) {
	s := new(lockstate.Sleep)
	frozen, running := sleepInSlot(t, s, 0), sleepInSlot(t, s, 1)
	deadline := s.Slots[0].Deadline.Swap(int64(pthread.Now()))

	osWake(s)
	testenv.Receive(t, "the running sleeper", running)
	require.EqualValues(t, slotWithSleeper, s.Slots[0].State.Load())

	s.Slots[0].Deadline.Store(deadline)
	osWake(s)
	testenv.Receive(t, "the other sleeper", frozen)
}

func TestPthreadSleeperDoesNotWaitForAFrozenInitialiser(t *testing.T) {
	s := new(lockstate.Sleep)
	require.Same(t, &s.Slots[0], borrowSlot(s))
	woken := sleepInSlot(t, s, 1)
	osWake(s)
	testenv.Receive(t, "the sleeper", woken)
}

func TestPthreadSleepersAreWokenInTurn(t *testing.T) {
	s := new(lockstate.Sleep)
	first, second := sleepInSlot(t, s, 0), sleepInSlot(t, s, 1)
	osWake(s)
	testenv.Receive(t, "the first sleeper", first)
	again := sleepInSlot(t, s, 0)
	osWake(s)
	testenv.Receive(t, "the second sleeper", second)
	osWake(s)
	testenv.Receive(t, "the first sleeper, again", again)
	require.Zero(t, s.Slots[0].State.Load()|s.Slots[1].State.Load())
}

func TestPthreadSleeperWithNoFreeSlotStillWaits(t *testing.T) {
	s := new(lockstate.Sleep)
	for range len(s.Slots) {
		require.NotNil(t, borrowSlot(s))
	}
	requireSleepsRatherThanSpins(t, s)
}

func TestPthreadSleepAndWakeDoNotAllocate(t *testing.T) {
	if runtime.GOOS == "aix" {
		t.Skip("reading the clock allocates on AIX")
	}
	s := new(lockstate.Sleep)
	require.Zero(t, testing.AllocsPerRun(20, func() {
		osSleep(s, 0, 1)
		signalSlot(&s.Slots[0])
	}))
}
