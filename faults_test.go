package threadcritical_test

import (
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/proptest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Only the global section sleeps in the OS, so only it meets these faults.
func TestGlobalSectionSurvivesAFaultyBackEnd(t *testing.T) {
	sleep, wake := threadcritical.RealSleep, threadcritical.RealWake
	noWake := func(*lockstate.Sleep) {}
	for _, fault := range []struct {
		name  string
		sleep threadcritical.SleepFunc
		wake  threadcritical.WakeFunc
	}{
		{"spurious wakes", func(s *lockstate.Sleep, seen uint32, limit time.Duration) {
			if rand.IntN(2) == 0 {
				sleep(s, seen, limit)
			}
		}, func(s *lockstate.Sleep) { wake(s); wake(s) }},
		{"interrupted sleeps", func(s *lockstate.Sleep, seen uint32, limit time.Duration) {
			sleep(s, seen, 1+rand.N(limit)/8)
		}, wake},
		{"late sleeps and returns", func(s *lockstate.Sleep, seen uint32, limit time.Duration) {
			time.Sleep(rand.N(200 * time.Microsecond))
			sleep(s, seen, limit)
			time.Sleep(rand.N(time.Millisecond))
		}, wake},
		{"late wakes", sleep, func(s *lockstate.Sleep) {
			time.Sleep(rand.N(time.Millisecond))
			wake(s)
		}},
		{"absent wakes", sleep, noWake},
		{"no OS object", func(_ *lockstate.Sleep, _ uint32, limit time.Duration) {
			time.Sleep(min(limit, lockstate.BlindSleep))
		}, noWake},
	} {
		t.Run(fault.name, func(t *testing.T) {
			var sleeps atomic.Int32
			threadcritical.ReplaceBackEnd(t, func(s *lockstate.Sleep, seen uint32, limit time.Duration) {
				sleeps.Add(1)
				assert.Positive(t, limit)
				assert.Less(t, limit, 100*time.Millisecond, "a frozen sleeper could delay the others for this long")
				fault.sleep(s, seen, limit)
			}, fault.wake)
			for _, subject := range proptest.Subjects() {
				if strings.Contains(subject.Name, "Global") {
					for seed := range int64(6) {
						subject.Check(t, proptest.FromSeed(seed))
					}
				}
			}
			l := critical.Global()
			release := locktest.Hold(t, l)
			before := sleeps.Load()
			waiter := testenv.Go(func() { locktest.Visit(l, locktest.Lock.Lock) })
			testenv.Eventually(t, "a faulty sleep", func() bool { return sleeps.Load() > before })
			locktest.RequireRunsOut(t, l.TryLockFor, time.Millisecond)
			release()
			testenv.Receive(t, "the waiter", waiter)
			locktest.RequireAtRest(t, l)
		})
	}
}

// stopInOS holds up the next goroutine to sleep in the OS, just before it does so.
// After proceed it sleeps for limit, whatever it asked for.
func stopInOS(t *testing.T, limit time.Duration) (stopped <-chan struct{}, proceed func()) {
	var taken atomic.Bool
	arrived, gate := make(chan struct{}), make(chan struct{})
	threadcritical.ReplaceBackEnd(t, func(s *lockstate.Sleep, seen uint32, asked time.Duration) {
		if !taken.Swap(true) {
			close(arrived)
			<-gate
			asked = limit
		}
		threadcritical.RealSleep(s, seen, asked)
	}, threadcritical.RealWake)
	return arrived, sync.OnceFunc(func() { close(gate) })
}

func TestUnlockWakesAnOSSleeperWithoutHelpFromItsBound(t *testing.T) {
	for name, unlockFirst := range map[string]bool{"Unlock during the sleep": false, "Unlock just before it": true} {
		t.Run(name, func(t *testing.T) {
			threadcritical.HoldWatchdog(t)
			l := critical.Global()
			stopped, proceed := stopInOS(t, 2*testenv.Patience)
			release := locktest.Hold(t, l)
			sleeper := testenv.Go(func() { locktest.Visit(l, locktest.Lock.Lock) })
			testenv.Receive(t, "the sleeper", stopped)
			if !unlockFirst {
				proceed()
			}
			behind := parkedWaiter(t, l, locktest.Lock.Lock)
			time.Sleep(longEnoughToStarve)
			release()
			proceed()
			testenv.Receive(t, "the sleeper's wake", sleeper)
			testenv.Receive(t, "the waiter behind it", behind)
			locktest.RequireAtRest(t, l)
		})
	}
}

func TestWaitersAreRescuedFromBehindAFrozenOSSleeper(t *testing.T) {
	l := critical.Global()
	stopped, proceed := stopInOS(t, time.Millisecond)
	defer proceed()
	release := locktest.Hold(t, l)
	sleeper := testenv.Go(func() { locktest.Visit(l, locktest.Lock.Lock) })
	testenv.Receive(t, "the sleeper", stopped)
	for range 3 {
		others := locktest.Queue(t, l, 3)
		release()
		testenv.Receive(t, "the other waiters", others)
		release = locktest.Hold(t, l)
	}
	release()
	proceed()
	testenv.Receive(t, "the resumed sleeper", sleeper)
	locktest.RequireAtRest(t, l)
}
