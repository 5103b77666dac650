package test

import (
	"context"
	"flag"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/proptest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

var soak = flag.Duration("soak", time.Second, "how long TestSoak runs; for a long one, pass -v and -timeout=0 too")

// A footprint is what the process holds between two laps of the soak.
type footprint struct {
	heap                int64
	goroutines, threads int
}

func measureFootprint(t *testing.T) footprint {
	locktest.AwaitNoWatchdog(t)
	return footprint{locktest.LiveHeap(), runtime.NumGoroutine(), testenv.Threads()}
}

// TestSoak runs random programs on new primitives, and heavy contention on ones
// that last for the whole run. Any step that hangs fails it.
func TestSoak(t *testing.T) {
	require.Positive(t, *soak, "-soak must be positive")
	const (
		laps = 10
		// The runtime keeps the descriptors of past goroutines and threads, up to their peak number.
		heapAllowance, threadAllowance = 1 << 20, 16
	)
	subjects, lasting := proptest.Subjects(), newLastingSet(t)
	seed, calls := *firstSeed, 0
	step := func() {
		for _, subject := range subjects {
			subject.Check(t, proptest.FromSeed(seed))
		}
		seed++
		calls += lasting.churn(t)
	}
	step()
	start, first := time.Now(), measureFootprint(t)
	for lap := 1; lap <= laps; lap++ {
		for step(); time.Since(start) < *soak/laps*time.Duration(lap); {
			step()
		}
		testenv.Eventually(t, "the number of goroutines to fall back", func() bool { return runtime.NumGoroutine() <= first.goroutines })
		now := measureFootprint(t)
		t.Logf("%8v: %d programs, %d contended calls; heap %d KiB, %d goroutines, %d threads",
			time.Since(start).Round(time.Millisecond), int(seed-*firstSeed)*len(subjects), calls, now.heap>>10, now.goroutines, now.threads)
		require.LessOrEqual(t, now.heap, first.heap+heapAllowance)
		require.LessOrEqual(t, now.threads, first.threads+runtime.GOMAXPROCS(0)+threadAllowance)
	}
}

// A lastingSet has one of each primitive. Those that can have a waiter who is never
// woken do have one, behind whom the waits that give up could pile.
type lastingSet struct {
	locks  []locktest.Lock
	counts []int
	futile []func(time.Duration) bool

	rw    threadcritical.RWMutex
	twins [2]int // Equal whenever rw has no writer.
}

func newLastingSet(t *testing.T) *lastingSet {
	s := new(lastingSet)
	for _, kind := range locktest.Kinds() {
		s.locks, s.counts = append(s.locks, kind.New()), append(s.counts, 0)
	}
	var (
		held   threadcritical.Mutex
		auto   event.Auto
		manual event.Manual
		cond   = threadcritical.NewCond(new(critical.Section))
	)
	held.Lock()
	for _, wait := range []func(context.Context) error{
		held.LockContext, auto.WaitContext, manual.WaitContext,
		func(ctx context.Context) error {
			_, err := event.WaitAny(ctx, &auto, &manual)
			return err
		},
		func(ctx context.Context) error {
			cond.L.Lock()
			defer cond.L.Unlock()
			return cond.WaitContext(ctx)
		},
	} {
		gone := locktest.GoAsleep(t, func() { assert.ErrorIs(t, wait(t.Context()), context.Canceled) })
		t.Cleanup(func() { <-gone })
		s.futile = append(s.futile, func(d time.Duration) bool { return locktest.Within(d, wait) })
	}
	return s
}

// churn returns the number of calls that it made.
func (s *lastingSet) churn(t *testing.T) int {
	const goroutines, rounds = 16, 50
	calls := locktest.Calls()
	clear(s.counts)
	testenv.Receive(t, "the lasting primitives", locktest.Crowd(goroutines, func(g int) {
		for round := range rounds {
			for i, l := range s.locks {
				calls[(g+round)%len(calls)].Take(l)
				before := s.counts[i]
				if round%4 == 0 {
					runtime.Gosched()
				}
				s.counts[i] = before + 1
				l.Unlock()
			}
			s.readAndWrite(t, g+round)
		}
		for _, wait := range s.futile {
			assert.False(t, wait(50*time.Microsecond))
		}
	}))
	for _, count := range s.counts {
		require.Equal(t, goroutines*rounds, count)
	}
	return goroutines * (rounds*(len(s.locks)+readsPerRound) + len(s.futile))
}

// Enough for readers to collide, and spread out, between writes.
const readsPerRound = 200

func (s *lastingSet) readAndWrite(t *testing.T, round int) {
	for range readsPerRound {
		s.rw.RLock()
		if s.twins[0] != s.twins[1] {
			t.Error("a reader saw half a write")
		}
		s.rw.RUnlock()
	}
	if round%8 == 0 && s.rw.TryLockFor(time.Duration(round)*time.Microsecond) {
		s.twins[0]++
		runtime.Gosched()
		s.twins[1]++
		s.rw.Downgrade()
		s.rw.RUnlock()
	}
}
