package threadcritical_test

import (
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func TestContendedGlobalSectionSleepsOnTheOSObject(t *testing.T) {
	var entered <-chan struct{}
	critical.Do(func() {
		entered = testenv.Go(func() { critical.Do(func() {}) })
		testenv.Eventually(t, "a sleeper on the OS object", func() bool {
			return threadcritical.NudgeOSSleeper(&lockstate.GlobalSection().Sleep)
		})
	})
	testenv.Receive(t, "the waiter to enter", entered)
}

func TestGlobalSectionWorksWithoutItsOSObject(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	failures := threadcritical.BreakOSObject(t)
	const goroutines, rounds = 4, 200
	count := 0
	var group sync.WaitGroup
	critical.Do(func() {
		for range goroutines {
			group.Go(func() {
				for range rounds {
					critical.Do(func() {
						before := count
						runtime.Gosched()
						count = before + 1
					})
				}
			})
		}
		testenv.Eventually(t, "a waiter that got no OS object", func() bool { return failures.Load() > 0 })
	})
	testenv.Finishes(t, "every waiter", group.Wait)
	require.Equal(t, goroutines*rounds, count)
}

func TestGlobalSectionsFirstWaiterKeepsItsPlaceWhenItsSleepRunsOut(t *testing.T) {
	threadcritical.HoldWatchdog(t) // It takes a slow waiter for a frozen one.
	asleep, runOut := make(chan struct{}), make(chan struct{})
	threadcritical.ReplaceBackEnd(t, func(*lockstate.Sleep, uint32, time.Duration) {
		close(asleep)
		<-runOut
	}, threadcritical.RealWake)
	var (
		served        []string
		first, second <-chan struct{}
	)
	enter := func(name string) func() { return func() { critical.Do(func() { served = append(served, name) }) } }
	awaitParked := func(n int) {
		room := locktest.State(critical.Global()).Room()
		testenv.Eventually(t, "a waiter to park", func() bool { return room.Front.Len()+room.Back.Len() == n })
	}
	critical.Do(func() {
		first = testenv.Go(enter("first"))
		testenv.Receive(t, "the first to sleep", asleep)
		threadcritical.KeepOthersOutOfTheOS(t)
		second = locktest.GoAsleep(t, enter("second"))
		awaitParked(1)
		close(runOut)
		awaitParked(2)
		testenv.Eventually(t, "the first to fall asleep", func() bool {
			return strings.Count(testenv.Stacks(), "(*Waiter).SleepForLock") == 2
		})
	})
	testenv.Receive(t, "the first", first)
	testenv.Receive(t, "the second", second)
	require.Equal(t, []string{"first", "second"}, served)
}
