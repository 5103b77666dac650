//go:build !race

package threadcritical_test

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestTableFollowsGOMAXPROCSUpToItsCapAndAWriteDropsIt(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for procs, slots := range map[int]int{1: 4, 3: 16, 16: 64, 100: 64} {
		if runtime.GOMAXPROCS(procs); runtime.GOMAXPROCS(0) != procs {
			continue // wasm has one P.
		}
		var rw threadcritical.RWMutex
		rw.RLock()
		threadcritical.SpreadOut(&rw)
		require.Equal(t, slots, threadcritical.TableSlots(&rw))
		rw.RUnlock()
		locktest.Visit(&rw, locktest.Lock.Lock)
		require.Zero(t, threadcritical.TableSlots(&rw))
	}
}

func TestOnlyReadersThatCollideGetATable(t *testing.T) {
	var rw threadcritical.RWMutex
	for range 10_000 {
		require.True(t, rw.TryRLockFor(testenv.Patience))
	}
	for range 10_000 {
		rw.RUnlock()
	}
	require.Zero(t, threadcritical.TableSlots(&rw))
	if runtime.NumCPU() < 2 {
		return
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	testenv.Receive(t, "a table", locktest.Crowd(2, func(int) {
		for threadcritical.TableSlots(&rw) == 0 {
			locktest.Visit(locktest.ReadSide(&rw), locktest.Lock.Lock)
		}
	}))
}

func TestNoTableIsMadeWhileAWriterWaits(t *testing.T) {
	var rw threadcritical.RWMutex
	rw.RLock()
	writer := parkedWaiter(t, &rw, locktest.Lock.Lock)
	threadcritical.SpreadOut(&rw)
	require.False(t, rw.TryRLock())
	rw.RUnlock()
	testenv.Receive(t, "the writer", writer)
	locktest.RequireAtRest(t, &rw)
}

func TestWritersExcludeReadersWhileTablesComeAndGo(t *testing.T) {
	const goroutines, rounds = 6, 20_000
	var (
		rw              threadcritical.RWMutex
		readers, writes atomic.Int32
		overlaps        atomic.Int32
		handed          = make(chan struct{}, goroutines)
	)
	leave := func() {
		readers.Add(-1)
		rw.RUnlock()
	}
	unlocker := testenv.Go(func() {
		for range handed {
			leave()
		}
	})
	testenv.Receive(t, "the crowd", locktest.Crowd(goroutines, func(g int) {
		for round := range rounds {
			if (round+g)%16 == 0 {
				locktest.Calls()[round/16%4].Take(&rw)
				overlaps.Add(writes.Add(1) - 1 + readers.Load())
				writes.Add(-1)
				rw.Unlock()
				continue
			}
			rw.RLock()
			readers.Add(1)
			overlaps.Add(writes.Load())
			if round%8 == 1 {
				threadcritical.SpreadOut(&rw)
			}
			if round%32 == 3 {
				handed <- struct{}{}
			} else {
				leave()
			}
		}
	}))
	close(handed)
	testenv.Receive(t, "the unlocker", unlocker)
	require.Zero(t, overlaps.Load())
	locktest.RequireAtRest(t, &rw)
}

func TestCopyOfAnIdleLockDoesNotUseItsTable(t *testing.T) {
	var rw, duplicate threadcritical.RWMutex
	assign := func(to, from *threadcritical.RWMutex) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }
	rw.RLock()
	threadcritical.SpreadOut(&rw)
	rw.RUnlock()
	var saved threadcritical.RWMutex
	assign(&duplicate, &rw)
	assign(&saved, &rw)

	duplicate.RLock()
	require.True(t, locktest.IsFree(&rw))
	require.False(t, locktest.IsFree(&duplicate))
	duplicate.RUnlock()
	locktest.RequireAtRest(t, &duplicate)

	assign(&rw, &saved) // Its table has been gathered since.
	locktest.RequireAtRest(t, &rw)
}
