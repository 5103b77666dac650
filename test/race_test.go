//go:build race

package test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// requireRaceIn runs t in a child, which must report a data race in the named function.
func requireRaceIn(t *testing.T, function string) {
	t.Helper()
	output, err := testenv.Child(t, testenv.PromptExit).CombinedOutput()
	require.Error(t, err)
	require.Regexp(t, `(?s)DATA RACE.*`+function, string(output))
}

// That guarded data draws no false report is checked by every test that guards plain data.
func TestRaceDetectorStillReportsARealRace(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		if !testenv.InChild(t) {
			requireRaceIn(t, "TestRaceDetectorStillReportsARealRace")
			return
		}
		locks, shared := []locktest.Lock{l, new(critical.Section)}, 0
		for _, l := range locks {
			locktest.Visit(l, locktest.Lock.Lock) // The set-up at first use would order the two.
		}
		<-locktest.Crowd(len(locks), func(i int) {
			locks[i].Lock()
			defer locks[i].Unlock()
			shared++
		})
	})
}

// The readers take turns by a means that the detector cannot see, so only the lock could order them.
func TestRaceDetectorReportsAWriteUnderAReadLock(t *testing.T) {
	for _, call := range locktest.Calls() {
		t.Run(call.Name, func(t *testing.T) {
			if !testenv.InChild(t) {
				requireRaceIn(t, "TestRaceDetectorReportsAWriteUnderAReadLock")
				return
			}
			var turn atomic.Int32
			reader, shared := locktest.ReadSide(new(threadcritical.RWMutex)), 0
			unseen := func(f func()) {
				runtime.RaceDisable()
				defer runtime.RaceEnable()
				f()
			}
			<-locktest.Crowd(2, func(i int) {
				unseen(func() {
					for turn.Load() != int32(i) {
						runtime.Gosched()
					}
				})
				call.Take(reader)
				shared++
				reader.Unlock()
				unseen(func() { turn.Add(1) })
			})
		})
	}
}

// Each goroutine sleeps on a lock of its own, so both call the watchdog, one after the other.
func TestRaceDetectorReportsARaceBetweenWaitersOfDifferentLocks(t *testing.T) {
	for _, kind := range locktest.Kinds() {
		locks := [2]locktest.Lock{kind.New(), kind.New()}
		if locks[0] == locks[1] {
			continue // There is only one global section.
		}
		t.Run(kind.Name, func(t *testing.T) {
			if !testenv.InChild(t) {
				requireRaceIn(t, "TestRaceDetectorReportsARaceBetweenWaiters")
				return
			}
			shared := 0
			locks[0].Lock()
			locks[1].Lock()
			first := testenv.Go(func() {
				shared++
				locktest.Visit(locks[0], locktest.Lock.Lock)
			})
			second := testenv.Go(func() {
				time.Sleep(20 * time.Millisecond)
				locktest.Visit(locks[1], locktest.Lock.Lock)
				shared++
			})
			time.Sleep(40 * time.Millisecond)
			locks[1].Unlock()
			<-second
			locks[0].Unlock()
			<-first
		})
	}
}
