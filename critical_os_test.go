package threadcritical

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// These tests hold every back end to the contract of osSleep and osWake.
// The test file of each back end supplies:
//
//	NudgeOSSleeper(s)  wakes a sleeper through the OS object itself, and reports whether one was there
//	BreakOSObject(t)   makes creating that object fail until t ends
//	passedOver(s)      reports whether a wake knowingly left a sleeper asleep

// untilWoken outlasts every test, so that a lost wake shows as a hang.
const untilWoken = time.Hour

func sleepThrough(s *lockstate.Sleep, generation uint32) {
	for s.Generation.Load() == generation {
		osSleep(s, generation, untilWoken)
	}
}

func advanceAndWake(s *lockstate.Sleep) {
	s.Generation.Add(1)
	for osWake(s); passedOver(s); {
		osWake(s)
	}
}

// requireSleepsRatherThanSpins counts calls, of which a slow machine makes fewer.
func requireSleepsRatherThanSpins(t *testing.T, s *lockstate.Sleep) {
	t.Helper()
	calls := 0
	testenv.Finishes(t, "sleeps that nobody wakes", func() {
		for start := time.Now(); time.Since(start) < 50*time.Millisecond; calls++ {
			osSleep(s, s.Generation.Load(), 20*time.Millisecond)
		}
	})
	require.Less(t, calls, 100)
}

func TestOSSleepReturnsIfTheGenerationHasMoved(t *testing.T) {
	s := new(lockstate.Sleep)
	s.Generation.Store(1)
	testenv.Finishes(t, "a sleep on an old generation", func() { osSleep(s, 0, untilWoken) })
}

func TestOSSleepLastsUntilItsLimit(t *testing.T) {
	requireSleepsRatherThanSpins(t, new(lockstate.Sleep))
}

func TestOSSleepTakesTheShortestLimit(t *testing.T) {
	testenv.Finishes(t, "a sleep of 1 ns", func() { osSleep(new(lockstate.Sleep), 0, 1) })
}

func TestOSWakeThatRacesWithASleepIsNotLost(t *testing.T) {
	const rounds = 2000
	var ping, pong lockstate.Sleep
	partner := testenv.Go(func() {
		for round := range uint32(rounds) {
			sleepThrough(&ping, round)
			advanceAndWake(&pong)
		}
	})
	testenv.Finishes(t, "every wake to arrive", func() {
		for round := range uint32(rounds) {
			advanceAndWake(&ping)
			sleepThrough(&pong, round)
		}
		<-partner
	})
}

func TestOSWakesReachEverySleeper(t *testing.T) {
	const sleepers = 80 // More than there are pthread slots.
	s := new(lockstate.Sleep)
	var started, finished atomic.Int32
	var group sync.WaitGroup
	for range sleepers {
		group.Go(func() {
			started.Add(1)
			sleepThrough(s, 0)
			finished.Add(1)
		})
	}
	testenv.Eventually(t, "all to start, and one to sleep", func() bool { return started.Load() == sleepers && NudgeOSSleeper(s) })
	testenv.Eventually(t, "all to be woken", func() bool {
		s.Generation.Add(1)
		osWake(s)
		return finished.Load() == sleepers
	})
	group.Wait()
}

func TestOSWakeWorksFromABubble(t *testing.T) {
	s := new(lockstate.Sleep)
	done := testenv.Go(func() { sleepThrough(s, 0) })
	testenv.Eventually(t, "a sleeper", func() bool { return NudgeOSSleeper(s) })
	synctest.Test(t, func(*testing.T) { advanceAndWake(s) })
	testenv.Receive(t, "the sleeper to wake", done)
}

func TestOSSleepWaitsWithoutItsObjectAndThenRecovers(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	s := new(lockstate.Sleep)
	t.Run("broken", func(t *testing.T) {
		failures := BreakOSObject(t)
		requireSleepsRatherThanSpins(t, s)
		require.Positive(t, failures.Load())
	})
	done := testenv.Go(func() { sleepThrough(s, 0) })
	testenv.Eventually(t, "a sleeper on the OS object", func() bool { return NudgeOSSleeper(s) })
	advanceAndWake(s)
	testenv.Receive(t, "the sleeper to wake", done)
}
