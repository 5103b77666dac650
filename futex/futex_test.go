package futex

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// calls are the four functions of one scope.
type calls struct {
	*scope
	Wait    func(*atomic.Uint32, uint32)
	WaitFor func(*atomic.Uint32, uint32, time.Duration) bool
	Wake    func(*atomic.Uint32, int)
	WakeAll func(*atomic.Uint32)
}

func eachScope(t *testing.T, test func(*testing.T, calls)) {
	t.Run("private", func(t *testing.T) { test(t, calls{&private, Wait, WaitFor, Wake, WakeAll}) })
	t.Run("shared", func(t *testing.T) { test(t, calls{&shared, WaitShared, WaitForShared, WakeShared, WakeAllShared}) })
}

// eachWay runs test in each scope, with the kernel both open to sleepers and full.
func eachWay(t *testing.T, test func(*testing.T, calls)) {
	eachScope(t, func(t *testing.T, c calls) {
		if c.hasKernel() {
			t.Run("kernel", func(t *testing.T) { test(t, c) })
		}
		t.Run("parked", func(t *testing.T) {
			c.sleepers.Add(maxSleepers)
			defer c.sleepers.Add(-maxSleepers)
			test(t, c)
		})
		assert.Zero(t, c.sleepers.Load())
	})
}

// wakeUntil repeats wake, which may come before the waiter sleeps, until done is closed.
func wakeUntil(t *testing.T, done <-chan struct{}, wake func()) {
	t.Helper()
	testenv.Eventually(t, "the waiter to be woken", func() bool {
		wake()
		return locktest.Ended(done)
	})
}

func TestWaitReturnsIfTheWordDiffers(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		testenv.Finishes(t, "waits for another value", func() {
			var word atomic.Uint32
			c.Wait(&word, 1)
			assert.True(t, c.WaitFor(&word, math.MaxUint32, time.Hour))
		})
	})
}

func TestTimeoutOfZeroOrLessOnlyCompares(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		testenv.Finishes(t, "waits with no time", func() {
			var word atomic.Uint32
			for _, d := range []time.Duration{0, -1, -time.Hour, math.MinInt64} {
				assert.False(t, c.WaitFor(&word, 0, d), d)
				assert.True(t, c.WaitFor(&word, 1, d), d)
			}
		})
	})
}

func TestWaitForNeverEndsEarly(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		testenv.Finishes(t, "timeouts", func() {
			for _, d := range []time.Duration{1, 300 * time.Microsecond, 20 * time.Millisecond} {
				start := time.Now()
				assert.False(t, c.WaitFor(new(atomic.Uint32), 0, d))
				assert.GreaterOrEqual(t, time.Since(start), d)
			}
		})
	})
}

func TestHugeTimeoutsWait(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		// The last two wrap to 1 ms in 32 bits of milliseconds, and to 0 in 32 bits of seconds.
		for _, d := range []time.Duration{math.MaxInt64, (1<<32 + 1) * time.Millisecond, 1 << 32 * time.Second} {
			var word atomic.Uint32
			done := testenv.Go(func() { assert.True(t, c.WaitFor(&word, 0, d), d) })
			c.WaitFor(new(atomic.Uint32), 0, 5*time.Millisecond)
			require.False(t, locktest.Ended(done), d)
			wakeUntil(t, done, func() { c.Wake(&word, 1) })
		}
	})
}

func TestWakeOfZeroOrLessWakesNobody(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		var word atomic.Uint32
		done := testenv.Go(func() { assert.False(t, c.WaitFor(&word, 0, 30*time.Millisecond)) })
		wakeUntil(t, done, func() {
			for _, n := range []int{0, -1, math.MinInt} {
				c.Wake(&word, n)
			}
		})
	})
}

func TestWakeOfAHugeNumberWakesAll(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		var word atomic.Uint32
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { c.Wait(&word, 0) })
		}
		c.WaitFor(&word, 0, 10*time.Millisecond)
		word.Store(1)
		c.Wake(&word, math.MaxInt)
		testenv.Finishes(t, "every waiter", group.Wait)
	})
}

// Under -race this also shows that the word orders the plain counter.
func TestLockBuiltOnAFutexLosesNoWake(t *testing.T) {
	eachScope(t, func(t *testing.T, c calls) {
		const free, held, contended = 0, 1, 2
		const goroutines, rounds = 2 * maxSleepers, 30
		var word atomic.Uint32
		var group sync.WaitGroup
		count := 0
		for range goroutines {
			group.Go(func() {
				for range rounds {
					for locked := word.CompareAndSwap(free, held); !locked && word.Swap(contended) != free; {
						c.Wait(&word, contended)
					}
					before := count
					runtime.Gosched()
					count = before + 1
					if word.Swap(free) == contended {
						c.Wake(&word, 1)
					}
				}
			})
		}
		testenv.Finishes(t, "every goroutine", group.Wait)
		require.Equal(t, goroutines*rounds, count)
	})
}

func TestWakeThatRacesWithAWaitIsNotLost(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		var turn atomic.Uint32
		play := func(mine uint32) {
			for range 1000 {
				for turn.Load() != mine {
					c.Wait(&turn, 1-mine)
				}
				turn.Store(1 - mine)
				c.Wake(&turn, 1)
			}
		}
		partner := testenv.Go(func() { play(1) })
		testenv.Finishes(t, "every turn", func() {
			play(0)
			<-partner
		})
	})
}

func TestTwentyThousandWaitersCostFewThreads(t *testing.T) {
	eachScope(t, func(t *testing.T, c calls) {
		waiters := 20_000
		if c.crossProcess {
			waiters = 1000 // These poll.
		}
		before := testenv.Threads()
		words := make([]atomic.Uint32, waiters/2)
		var started, group sync.WaitGroup
		started.Add(waiters)
		for i := range waiters {
			word := &words[i%2*i/2] // Half of them share the first word.
			group.Go(func() {
				started.Done()
				for word.Load() == 0 {
					c.Wait(word, 0)
				}
			})
		}
		testenv.Finishes(t, "every waiter", func() {
			started.Wait()
			for i := range words {
				words[i].Store(1)
				c.WakeAll(&words[i])
			}
			group.Wait()
		})
		require.Less(t, testenv.Threads()-before, 2*(maxSleepers+runtime.GOMAXPROCS(0)))
	})
}

func TestWakeWakesOnlyThatManyOnThatWord(t *testing.T) {
	eachScope(t, func(t *testing.T, c calls) {
		synctest.Test(t, func(t *testing.T) {
			var words [2]atomic.Uint32
			var woken atomic.Int32
			for i := range 10 {
				go func() {
					c.Wait(&words[i%2], 0)
					woken.Add(1)
				}()
			}
			synctest.Wait()
			for _, step := range []struct{ word, n, total int }{{0, 2, 2}, {0, 9, 5}, {1, 5, 10}} {
				c.Wake(&words[step.word], step.n)
				synctest.Wait()
				assert.EqualValues(t, step.total, woken.Load())
			}
		})
	})
}

func TestTimeoutFollowsTheClockOfABubble(t *testing.T) {
	eachScope(t, func(t *testing.T, c calls) {
		for range 2 {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				assert.False(t, c.WaitFor(new(atomic.Uint32), 0, time.Minute))
				assert.Equal(t, time.Minute, time.Since(start))
			})
		}
	})
}

func TestWakeCrossesTheEdgeOfABubble(t *testing.T) {
	eachWay(t, func(t *testing.T, c calls) {
		var outside, inside atomic.Uint32
		var asleep atomic.Bool
		partner := testenv.Go(func() {
			for outside.Load() == 0 {
				c.WaitFor(&outside, 0, time.Hour)
			}
			c.WakeAll(&inside)
			asleep.Store(false)
		})
		synctest.Test(t, func(t *testing.T) {
			woken := testenv.Go(func() { assert.True(t, c.WaitFor(&inside, 0, 24*time.Hour)) })
			synctest.Wait()
			asleep.Store(true)
			outside.Store(1)
			c.WakeAll(&outside)
			for asleep.Load() { // Running keeps the bubble's clock still.
				runtime.Gosched()
			}
			<-woken
		})
		testenv.Receive(t, "the goroutine outside", partner)
	})
}

func TestParkedSharedWaiterSeesAChangeWithNoWake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var word atomic.Uint32
		done := testenv.Go(func() { WaitShared(&word, 0) })
		time.Sleep(time.Minute)
		require.False(t, locktest.Ended(done))
		word.Store(1)
		time.Sleep(longestPoll)
		synctest.Wait()
		require.True(t, locktest.Ended(done))
	})
}

// A countingThread stands for a managed thread, and counts its open calls of Block.
type countingThread struct{ blocked atomic.Int32 }

func (c *countingThread) Block()        { c.blocked.Add(1) }
func (c *countingThread) Unblock()      { c.blocked.Add(-1) }
func (*countingThread) Suspended() bool { return false }

func TestWaitingManagedThreadCountsAsStopped(t *testing.T) {
	thread := new(countingThread)
	managed.SetFinder(func() managed.Thread { return thread })
	defer managed.SetFinder(func() managed.Thread { return nil })
	eachWay(t, func(t *testing.T, c calls) {
		var word atomic.Uint32
		done := testenv.Go(func() { c.Wait(&word, 0) })
		testenv.Eventually(t, "the thread to block", func() bool { return thread.blocked.Load() == 1 })
		wakeUntil(t, done, func() { c.Wake(&word, 1) })
		require.Zero(t, thread.blocked.Load())
	})
}

func TestNilAddressPanicsAndNamesTheCall(t *testing.T) {
	for name, call := range map[string]func(){
		"Wait":          func() { Wait(nil, 0) },
		"WaitFor":       func() { WaitFor(nil, 0, 0) },
		"Wake":          func() { Wake(nil, 0) },
		"WakeAll":       func() { WakeAll(nil) },
		"WaitShared":    func() { WaitShared(nil, 0) },
		"WaitForShared": func() { WaitForShared(nil, 0, 0) },
		"WakeShared":    func() { WakeShared(nil, 0) },
		"WakeAllShared": func() { WakeAllShared(nil) },
	} {
		assert.PanicsWithValue(t, "futex: "+name+" called with a nil address", call)
	}
}
