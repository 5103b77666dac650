package threadcritical_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// The tests that every kind of lock shares cover writers among themselves.

// eachRW runs test on a new RWMutex, and on one whose readers have spread out.
func eachRW(t *testing.T, test func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock)) {
	for name, spread := range map[string]bool{"one word": false, "table": true} {
		if spread && locktest.Race {
			continue // There is no table under the race detector.
		}
		t.Run(name, func(t *testing.T) {
			rw := new(threadcritical.RWMutex)
			if spread {
				rw.RLock()
				threadcritical.SpreadOut(rw)
				rw.RUnlock()
			}
			test(t, rw, locktest.ReadSide(rw))
			locktest.RequireAtRest(t, rw)
		})
	}
}

// eachRWWait is eachRW for every call that sleeps.
func eachRWWait(t *testing.T, test func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock))) {
	for _, call := range locktest.Waits() {
		t.Run(call.Name, func(t *testing.T) {
			eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock) { test(t, rw, reader, call.Take) })
		})
	}
}

func TestRWMutexTakesAtMostThirtyTwoBytes(t *testing.T) {
	locktest.SkipUnderLockcheck(t, "a lock is larger")
	require.LessOrEqual(t, unsafe.Sizeof(threadcritical.RWMutex{}), uintptr(32))
}

func TestReadersOverlapAndKeepAWriterOut(t *testing.T) {
	eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock) {
		calls := locktest.Calls()
		for _, call := range calls {
			testenv.Finishes(t, call.Name, func() { call.Take(reader) })
		}
		require.True(t, rw.TryRLock())
		for range len(calls) + 1 {
			require.False(t, rw.TryLock())
			rw.AssertRHeld()
			testenv.Finishes(t, "RUnlock by another goroutine", rw.RUnlock)
		}
		require.True(t, rw.TryLock())
		require.False(t, rw.TryRLock())
		rw.Unlock()
	})
}

func TestUncontendedReadersDoNotAllocate(t *testing.T) {
	eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, _ locktest.Lock) {
		ctx := t.Context()
		require.Zero(t, testing.AllocsPerRun(100, func() {
			rw.RLocker().Lock()
			if !rw.TryRLock() || !rw.TryRLockFor(time.Hour) || rw.RLockContext(ctx) != nil {
				t.Fatal("a reader was refused")
			}
			for range 4 {
				rw.RUnlock()
			}
		}))
	})
}

func TestDoneContextDoesNotTakeEvenAFreeReadLock(t *testing.T) {
	eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, _ locktest.Lock) {
		require.ErrorIs(t, rw.RLockContext(locktest.Cancelled()), context.Canceled)
	})
}

func TestWaitingWriterHoldsBackNewReadersAndGoesFirst(t *testing.T) {
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		written := false
		rw.RLock()
		writer := locktest.GoAsleep(t, func() {
			take(rw)
			defer rw.Unlock()
			written = true
		})
		require.False(t, rw.TryRLock())
		require.False(t, rw.TryRLockFor(time.Millisecond))
		require.False(t, locktest.Within(time.Millisecond, rw.RLockContext))
		late := locktest.GoAsleep(t, func() {
			take(reader)
			defer rw.RUnlock()
			assert.True(t, written)
		})
		rw.RUnlock()
		testenv.Receive(t, "the writer", writer)
		testenv.Receive(t, "the late reader", late)
	})
}

// rendezvous starts n readers that leave only once all are inside.
func rendezvous(t *testing.T, reader locktest.Lock, n int, take func(locktest.Lock)) <-chan struct{} {
	var inside sync.WaitGroup
	inside.Add(n)
	before := locktest.Waiters(reader)
	done := locktest.Crowd(n, func(int) {
		take(reader)
		defer reader.Unlock()
		inside.Done()
		inside.Wait()
	})
	locktest.AwaitWaiters(t, reader, before+n)
	return done
}

func TestUnlockLetsInEveryWaitingReaderAheadOfTheNextWriter(t *testing.T) {
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		rw.Lock()
		writers := locktest.Queue(t, rw, 2)
		readers := rendezvous(t, reader, 20, take)
		rw.Unlock()
		testenv.Receive(t, "the readers", readers)
		testenv.Receive(t, "the writers", writers)
	})
}

func TestWriterThatGivesUpLetsInTheReadersBehindIt(t *testing.T) {
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		rw.RLock()
		defer rw.RUnlock()
		cancelFirst, first := cancellableWaiter(t, rw)
		cancelSecond, second := cancellableWaiter(t, rw)
		readers := rendezvous(t, reader, 3, take)
		cancelFirst()
		require.ErrorIs(t, testenv.Receive(t, "the first writer", first), context.Canceled)
		require.False(t, rw.TryRLock(), "a writer still waits")
		cancelSecond()
		require.ErrorIs(t, testenv.Receive(t, "the second writer", second), context.Canceled)
		testenv.Receive(t, "the readers", readers)
		require.False(t, rw.TryLockFor(time.Nanosecond))
		require.True(t, rw.TryRLock(), "no writer waits")
		rw.RUnlock()
	})
}

func TestDowngradeLetsInReadersAndNoWriter(t *testing.T) {
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		rw.Lock()
		writer := parkedWaiter(t, rw, take)
		readers := rendezvous(t, reader, 3, take)
		rw.Downgrade()
		testenv.Receive(t, "the readers", readers)
		testenv.Eventually(t, "the writer to hold back readers", func() bool {
			took := rw.TryRLock()
			if took {
				rw.RUnlock()
			}
			return !took
		})
		require.False(t, locktest.Ended(writer))
		rw.RUnlock()
		testenv.Receive(t, "the writer", writer)
	})
}

func TestReadersThatOverlapForEverDoNotStarveAWriter(t *testing.T) {
	const readers, hold = 3, 150 * time.Millisecond
	eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, _ locktest.Lock) {
		var holds atomic.Int32
		var stop atomic.Bool
		crowd := locktest.Crowd(readers, func(i int) {
			for time.Sleep(time.Duration(i) * hold / readers); !stop.Load(); rw.RUnlock() {
				rw.RLock()
				holds.Add(1)
				time.Sleep(hold)
			}
		})
		testenv.Eventually(t, "the readers to overlap", func() bool { return holds.Load() >= readers })
		testenv.Finishes(t, "the writer", rw.Lock)
		stop.Store(true)
		rw.Unlock()
		testenv.Receive(t, "the readers", crowd)
	})
}

// Each hold is a sleep on the only P, so no waiter finds the lock free by luck.
func TestNeitherSideStarvesBehindRelockers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		var stop atomic.Bool
		sides := []locktest.Lock{rw, rw, reader, reader}
		relockers := locktest.Crowd(len(sides), func(i int) {
			for ; !stop.Load(); sides[i].Unlock() {
				sides[i].Lock()
				time.Sleep(200 * time.Microsecond)
			}
		})
		for _, side := range sides {
			testenv.Finishes(t, "a waiter's turn", func() { locktest.Visit(side, take) })
		}
		stop.Store(true)
		testenv.Receive(t, "the relockers", relockers)
	})
}

func TestFrozenWaitersOfEitherSideHoldUpNobody(t *testing.T) {
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		for _, holder := range []locktest.Lock{rw, reader} {
			for _, other := range []locktest.Lock{rw, reader} {
				holder.Lock()
				resumeWriters := frozenWaiters(t, rw, 3, take)
				resumeReaders := frozenWaiters(t, reader, 3, take)
				waiter := parkedWaiter(t, other, take)
				locktest.AwaitNoWatchdog(t)
				holder.Unlock()
				testenv.Receive(t, "the waiter behind the frozen ones", waiter)
				for _, running := range []locktest.Lock{reader, rw} {
					testenv.Finishes(t, "a running goroutine", func() { locktest.Visit(running, take) })
				}
				resumeReaders()
				resumeWriters()
			}
		}
	})
}

func TestFrozenWritersClaimLapsesOnceTheLockIsFree(t *testing.T) {
	for _, call := range locktest.Calls() {
		t.Run(call.Name, func(t *testing.T) {
			eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock) {
				rw.RLock()
				defer frozenWaiters(t, rw, 1, locktest.Lock.Lock)()
				rw.RUnlock()
				testenv.Finishes(t, "a reader", func() { call.Take(reader) })
				require.True(t, rw.TryRLock(), "readers overlap again")
				rw.RUnlock()
				rw.RUnlock()
			})
		})
	}
}

func TestRWMutexMisusePanicsAndChangesNothing(t *testing.T) {
	eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, _ locktest.Lock) {
		calls := map[string]func(){"Unlock": rw.Unlock, "Downgrade": rw.Downgrade, "AssertHeld": rw.AssertHeld, "RUnlock": rw.RUnlock, "AssertRHeld": rw.AssertRHeld}
		refused := func(names ...string) {
			t.Helper()
			for _, name := range names {
				require.Contains(t, locktest.PanicOf(calls[name]), "RWMutex."+name+" of a lock that is not locked")
			}
		}
		refused("RUnlock", "Unlock", "Downgrade", "AssertHeld", "AssertRHeld")
		rw.RLock()
		refused("Unlock", "Downgrade", "AssertHeld")
		require.False(t, rw.TryLock())
		rw.RUnlock()
		rw.Lock()
		refused("RUnlock")
		rw.AssertHeld()
		rw.AssertRHeld()
		require.False(t, rw.TryRLock())
		rw.Unlock()
	})
}

func TestTooManyReadersPanicAndChangeNothing(t *testing.T) {
	const oneReader, most = 32, 1 << 26
	var rw threadcritical.RWMutex
	held := &locktest.State(&rw).Held
	*held = (most - 1) * oneReader
	rw.RLock()
	require.Contains(t, locktest.PanicOf(func() { rw.TryRLock() }), "overflow the number of readers")
	require.Equal(t, uint32(most*oneReader), *held)
}

func TestCondWorksWithTheReadSide(t *testing.T) {
	for name, wait := range locktest.CondWaits() {
		t.Run(name, func(t *testing.T) {
			eachRW(t, func(t *testing.T, rw *threadcritical.RWMutex, _ locktest.Lock) {
				c := threadcritical.NewCond(rw.RLocker())
				require.Contains(t, locktest.PanicOf(func() { wait(c) }), "does not hold L")
				ready := false
				done := locktest.GoAsleep(t, func() {
					rw.RLock()
					defer rw.RUnlock()
					assert.True(t, wait(c))
					assert.True(t, ready)
				})
				testenv.Finishes(t, "a writer", rw.Lock)
				ready = true
				c.Broadcast()
				rw.Unlock()
				testenv.Receive(t, "the reader", done)
			})
		})
	}
}

func TestWriterThatGivesUpAndRetriesAtOnceStillLetsReadersIn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // So that it parks again before any other runs.
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		rw.RLock()
		ctx, cancel := context.WithCancel(t.Context())
		writer := locktest.GoAsleep(t, func() {
			assert.Error(t, rw.LockContext(ctx))
			locktest.Visit(rw, take)
		})
		readers := rendezvous(t, reader, 2, take)
		cancel()
		testenv.Receive(t, "the readers", readers)
		rw.RUnlock()
		testenv.Receive(t, "the writer", writer)
	})
}

// wakeInVain sends the one waiter of rw, a writer, to the front of the queue. The caller holds rw.
func wakeInVain(t *testing.T, rw *threadcritical.RWMutex, writer *locktest.Thread, retake func() bool) {
	writer.Freeze()
	rw.Unlock()
	testenv.Eventually(t, "the writer's wake", writer.Stopped)
	require.True(t, retake())
	writer.Resume()
	locktest.AwaitWaiters(t, rw, 1)
}

func TestDowngradeLetsInReadersAheadOfAWriterThatWasWokenInVain(t *testing.T) {
	eachRWWait(t, func(t *testing.T, rw *threadcritical.RWMutex, reader locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		rw.Lock()
		writer := locktest.Start(t, func() { locktest.Visit(rw, take) })
		locktest.AwaitWaiters(t, rw, 1)
		wakeInVain(t, rw, writer, rw.TryLock)
		readers := rendezvous(t, reader, 2, take)
		rw.Downgrade()
		testenv.Receive(t, "the readers", readers)
		rw.RUnlock()
		testenv.Receive(t, "the writer", writer.Done)
	})
}

func TestStarvedReadersGoInTogether(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const readers = 1000
	var (
		rw     threadcritical.RWMutex
		stop   atomic.Bool
		writes atomic.Int32
	)
	rw.Lock()
	read := locktest.Crowd(readers, func(int) { locktest.Visit(locktest.ReadSide(&rw), locktest.Lock.Lock) })
	written := locktest.Crowd(2, func(int) {
		for ; !stop.Load(); rw.Unlock() {
			rw.Lock()
			writes.Add(1)
			time.Sleep(time.Millisecond)
		}
	})
	locktest.AwaitWaiters(t, &rw, readers+2)
	time.Sleep(longEnoughToStarve)
	rw.Unlock()
	testenv.Receive(t, "the readers", read)
	assert.Less(t, writes.Load(), int32(readers/2), "they went in one or two at a time")
	stop.Store(true)
	testenv.Receive(t, "the writers", written)
}
