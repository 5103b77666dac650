package threadcritical_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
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
