package threadcritical_test

import (
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// The tests of this package drive Mutex, Section and the global section alike.

func TestOnlyOneGoroutineHoldsTheLock(t *testing.T) {
	const goroutines, rounds = 8, 300
	for name, inside := range map[string]func(round int){
		"empty":  func(int) {},
		"yields": func(int) { runtime.Gosched() },
		"starves others": func(round int) {
			if round%150 == 0 {
				time.Sleep(time.Millisecond)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			locktest.Each(t, func(t *testing.T, l locktest.Lock) {
				calls, count := locktest.Calls(), 0
				testenv.Receive(t, "the crowd", locktest.Crowd(goroutines, func(i int) {
					for round := range rounds {
						calls[(i+round)%len(calls)].Take(l)
						before := count
						inside(round)
						count = before + 1
						l.Unlock()
					}
				}))
				require.Equal(t, goroutines*rounds, count)
			})
		})
	}
}

func TestEveryCallTakesAFreeLock(t *testing.T) {
	locktest.EachCall(t, locktest.Calls(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		take(l)
		defer l.Unlock()
		require.False(t, locktest.IsFree(l))
	})
}

func TestWaiterSleepsUntilUnlockAndSeesTheHoldersWrites(t *testing.T) {
	locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		var written, read int
		l.Lock()
		done := testenv.Go(func() {
			take(l)
			defer l.Unlock()
			read = written
		})
		locktest.AwaitWaiters(t, l, 1)
		written = 42
		l.Unlock()
		testenv.Receive(t, "the waiter", done)
		require.Equal(t, 42, read)
	})
}

func TestFirstContentionByManyAtOnceLosesNobody(t *testing.T) {
	const waiters = 4
	for _, kind := range locktest.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			for range 30 {
				l := kind.New()
				l.Lock()
				done := locktest.Queue(t, l, waiters)
				l.Unlock()
				testenv.Receive(t, "the first waiters", done)
			}
		})
	}
}

func TestAnyGoroutineMayUnlockAMutex(t *testing.T) {
	var m threadcritical.Mutex
	m.Lock()
	done := locktest.Queue(t, &m, 1)
	testenv.Finishes(t, "Unlock by another goroutine", m.Unlock)
	testenv.Receive(t, "the waiter", done)
	locktest.RequireAtRest(t, &m)
}

func TestMutexIsNotReentrant(t *testing.T) {
	var m threadcritical.Mutex
	m.Lock()
	require.False(t, m.TryLock())
	require.False(t, m.TryLockFor(time.Millisecond))
}

func TestUnlockOfAFreeLockPanicsAndLeavesItUsable(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		const message = `Unlock of .* that is not locked`
		require.Regexp(t, message, locktest.PanicOf(l.Unlock))

		release := locktest.Hold(t, l)
		done := locktest.Queue(t, l, 3)
		release()
		testenv.Receive(t, "the waiters", done)
		require.Regexp(t, message, locktest.PanicOf(l.Unlock), "after contention")
	})
}

func TestMutexTakesAtMostSixteenBytes(t *testing.T) {
	locktest.SkipUnderLockcheck(t, "a lock is larger")
	require.LessOrEqual(t, unsafe.Sizeof(threadcritical.Mutex{}), uintptr(16))
}

func TestUncontendedCallsDoNotAllocate(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		ctx := t.Context()
		for name, take := range map[string]func() bool{
			"Lock":        func() bool { l.Lock(); return true },
			"TryLock":     l.TryLock,
			"TryLockFor":  func() bool { return l.TryLockFor(time.Hour) },
			"LockContext": func() bool { return l.LockContext(ctx) == nil },
		} {
			require.Zero(t, testing.AllocsPerRun(100, func() {
				if !take() {
					t.Fatal(name, "failed on a free lock")
				}
				l.Unlock()
			}), name)
		}
	})
}

func TestNextOwnerMayDropTheLockWhileUnlockStillRuns(t *testing.T) {
	type object struct {
		threadcritical.Mutex
		users int
	}
	const users = 3
	var dropped []weak.Pointer[object]
	for range 50 {
		o := &object{users: users}
		dropped = append(dropped, weak.Make(o))
		testenv.Receive(t, "the users", locktest.Crowd(users, func(int) {
			o.Lock()
			runtime.Gosched()
			o.users--
			last := o.users == 0
			o.Unlock()
			if last && len(dropped)%10 == 0 {
				runtime.GC()
			}
		}))
	}
	testenv.Eventually(t, "every lock to be collected", func() bool {
		runtime.GC()
		return !slices.ContainsFunc(dropped, func(p weak.Pointer[object]) bool { return p.Value() != nil })
	})
}

func TestStartingAProgramIsUnaffectedByAHeldLock(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		if testenv.InChild(t) {
			return // Each checks that the child finds the lock free.
		}
		child := testenv.Child(t, testenv.PromptExit)
		release := locktest.Hold(t, l)
		done := locktest.Queue(t, l, 3)
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.False(t, locktest.Ended(done))
		release()
		testenv.Receive(t, "the waiters", done)
	})
}

// Each hold is a sleep on the only P, so the waiter never finds the lock free by luck.
func TestStarvedWaiterGetsThroughBehindARelocker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, relock := range locktest.Calls() {
		t.Run("relocker calls "+relock.Name, func(t *testing.T) {
			locktest.EachCall(t, locktest.Waits(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
				const mostHolds = 2000 // Over two seconds, where the promise is half a millisecond.
				l.Lock()
				served := false
				done := testenv.Go(func() {
					take(l)
					defer l.Unlock()
					served = true
				})
				locktest.AwaitWaiters(t, l, 1)
				for holds := 0; !served && holds < mostHolds; holds++ {
					time.Sleep(time.Millisecond)
					l.Unlock()
					relock.Take(l)
				}
				assert.True(t, served, "the waiter was passed over %d times", mostHolds)
				l.Unlock()
				testenv.Receive(t, "the waiter", done)
			})
		})
	}
}
