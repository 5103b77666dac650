package event_test

import (
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// Waits that run out are tested with those of the locks, in the root package.

// A wait has a limit that does not run out. It reports whether it passed.
type wait func(event.Event) bool

func waits() map[string]wait {
	return map[string]wait{
		"Wait":        func(e event.Event) bool { e.Wait(); return true },
		"WaitFor":     func(e event.Event) bool { return e.WaitFor(math.MaxInt64) },
		"WaitContext": func(e event.Event) bool { return locktest.Within(time.Hour, e.WaitContext) },
		"WaitAny": func(e event.Event) bool {
			i, err := event.WaitAny(context.Background(), new(event.Manual), e, new(event.Auto))
			return i == 1 && err == nil
		},
	}
}

func eachWait(t *testing.T, test func(*testing.T, wait)) {
	for name, w := range waits() {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func eachEvent(t *testing.T, test func(*testing.T, event.Event)) {
	t.Run("Auto", func(t *testing.T) { test(t, new(event.Auto)) })
	t.Run("Manual", func(t *testing.T) { test(t, new(event.Manual)) })
}

func eachEventAndWait(t *testing.T, test func(*testing.T, event.Event, wait)) {
	eachWait(t, func(t *testing.T, w wait) {
		eachEvent(t, func(t *testing.T, e event.Event) { test(t, e, w) })
	})
}

// on returns a function that waits on e, and must pass.
func (w wait) on(t *testing.T, e event.Event) func() { return func() { assert.True(t, w(e)) } }

// queue puts n goroutines of the caller's bubble to sleep in turn. The function
// returned lets the bubble settle, and tells which of them have ended.
func queue(n int, f func()) (ended func() []bool) {
	var waiters []<-chan struct{}
	for range n {
		waiters = append(waiters, testenv.Go(f))
		synctest.Wait()
	}
	return func() (ended []bool) {
		synctest.Wait()
		for _, waiter := range waiters {
			ended = append(ended, locktest.Ended(waiter))
		}
		return ended
	}
}

func TestAutoSetFreesExactlyTheLongestWaiter(t *testing.T) {
	eachWait(t, func(t *testing.T, w wait) {
		locktest.Bubble(t, func(t *testing.T) {
			var e event.Auto
			ended := queue(4, w.on(t, &e))
			e.Set()
			assert.Equal(t, []bool{true, false, false, false}, ended())
			e.Set()
			e.Set()
			e.Reset()
			assert.Equal(t, []bool{true, true, true, false}, ended())
			e.Set()
			assert.False(t, e.TryWait())
		})
	})
}

func TestAutoKeepsOneSetForOneWait(t *testing.T) {
	eachWait(t, func(t *testing.T, w wait) {
		var e event.Auto
		e.Set()
		e.Set()
		testenv.Finishes(t, "the wait", w.on(t, &e))
		require.False(t, e.TryWait())
	})
}

func TestManualLetsEveryWaitThroughUntilReset(t *testing.T) {
	eachWait(t, func(t *testing.T, w wait) {
		var e event.Manual
		e.Set()
		e.Set()
		for range 3 {
			testenv.Finishes(t, "the wait", w.on(t, &e))
		}
		require.True(t, e.TryWait())
	})
}

func TestManualSetFreesEveryWaiterEvenIfResetFollowsAtOnce(t *testing.T) {
	eachWait(t, func(t *testing.T, w wait) {
		locktest.Bubble(t, func(t *testing.T) {
			var e event.Manual
			for range 2 {
				ended := queue(3, w.on(t, &e))
				assert.Equal(t, []bool{false, false, false}, ended())
				e.Set()
				e.Reset()
				assert.Equal(t, []bool{true, true, true}, ended())
			}
		})
	})
}

func TestResetClears(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		require.False(t, e.TryWait())
		e.Set()
		e.Reset()
		require.False(t, e.TryWait())
	})
}

func TestWaitNeverReturnsWithoutASet(t *testing.T) {
	eachEventAndWait(t, func(t *testing.T, e event.Event, w wait) {
		locktest.Bubble(t, func(t *testing.T) {
			e.Set()
			e.Reset()
			ended := queue(1, w.on(t, e))
			for range 50 {
				e.Reset()
				assert.False(t, e.WaitFor(time.Second))
				assert.False(t, locktest.Within(time.Second, e.WaitContext))
			}
			assert.Equal(t, []bool{false}, ended())
			e.Set()
		})
	})
}

// A wait looks for its managed thread after it finds the event clear, and before it queues.
func TestSetJustBeforeTheWaiterQueuesIsNotLost(t *testing.T) {
	eachEventAndWait(t, func(t *testing.T, e event.Event, w wait) {
		set := sync.OnceFunc(e.Set)
		managed.SetFinder(func() managed.Thread { set(); return nil })
		defer managed.SetFinder(func() managed.Thread { return nil })
		testenv.Finishes(t, "the wait", w.on(t, e))
	})
}

func TestSetThatRacesWithAWaitIsNotLost(t *testing.T) {
	const rounds = 200
	eachWait(t, func(t *testing.T, w wait) {
		for name, newEvent := range map[string]func() event.Event{
			"Auto":   func() event.Event { return new(event.Auto) },
			"Manual": func() event.Event { return new(event.Manual) },
		} {
			events, passed := make([]event.Event, rounds), make([]bool, rounds)
			for i := range events {
				events[i] = newEvent()
			}
			// The setter stays awake, so that each Set lands near the start of a wait.
			var begun atomic.Int32
			waiter := testenv.Go(func() {
				for i, e := range events {
					begun.Add(1)
					assert.True(t, w(e) && passed[i])
				}
			})
			testenv.Finishes(t, name, func() {
				for i, e := range events {
					for spins := 0; int(begun.Load()) <= i; spins++ {
						if spins > 1000 {
							runtime.Gosched()
						}
					}
					locktest.Work(time.Duration(i % 100 * 10))
					passed[i] = true // The race detector checks that Set orders this.
					e.Set()
				}
				<-waiter
			})
		}
	})
}

func TestAutoSetThatRacesWithCancellationIsUsedOrKept(t *testing.T) {
	var e event.Auto
	for name, wait := range map[string]func(context.Context) error{
		"WaitContext": e.WaitContext,
		"WaitAny": func(ctx context.Context) error {
			_, err := event.WaitAny(ctx, new(event.Manual), &e)
			return err
		},
	} {
		for round := range 500 {
			ctx, cancel := context.WithCancel(t.Context())
			var err error
			waiter := testenv.Go(func() { err = wait(ctx) })
			runtime.Gosched()
			racers := []func(){cancel, e.Set}
			<-locktest.Crowd(2, func(i int) { racers[(i+round)%2]() })
			testenv.Receive(t, name, waiter)
			require.Equal(t, err != nil, e.TryWait(), name)
		}
	}
}

func TestSpentTimeoutReportsASetEvent(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		for _, d := range locktest.SpentTimeouts() {
			e.Set()
			require.True(t, e.WaitFor(d), d)
		}
	})
}

func TestPollOfASetEventReportsSetWhileOthersUseIt(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		const rounds = 5000
		e.Set()
		testenv.Receive(t, "the users", locktest.Crowd(4, func(i int) {
			for range rounds {
				e.Set()
				// Only one user waits on an Auto, so nobody else can clear it.
				if _, auto := e.(*event.Auto); (i == 0 || !auto) && !assert.True(t, e.WaitFor(0)) {
					return
				}
			}
		}))
	})
}

func TestHugeTimeoutWaitsForTheSet(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		for _, d := range locktest.HugeTimeouts() {
			e.Reset()
			done := locktest.GoAsleep(t, func() { assert.True(t, e.WaitFor(d), d) })
			e.Set()
			testenv.Receive(t, "the waiter", done)
		}
	})
}

func TestDoneContextLeavesASetEventAlone(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		e.Set()
		require.ErrorIs(t, e.WaitContext(locktest.Cancelled()), context.Canceled)
		i, err := event.WaitAny(locktest.Cancelled(), e)
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, -1, i)
		require.True(t, e.TryWait())
	})
}

func TestSetDoesNotWaitForAFrozenWaiter(t *testing.T) {
	eachEventAndWait(t, func(t *testing.T, e event.Event, w wait) {
		frozen := locktest.Start(t, w.on(t, e))
		frozen.Freeze()
		other := locktest.GoAsleep(t, w.on(t, e))
		testenv.Finishes(t, "two Sets", func() { e.Set(); e.Set() })
		testenv.Receive(t, "the waiter behind the frozen one", other)
		frozen.Resume()
		testenv.Receive(t, "the resumed waiter", frozen.Done)
	})
}

func TestAutoSetIsNotSpentOnASuspendedWaiter(t *testing.T) {
	eachWait(t, func(t *testing.T, w wait) {
		var e event.Auto
		suspended := locktest.Start(t, w.on(t, &e))
		other := locktest.GoAsleep(t, w.on(t, &e))
		suspended.Suspend()
		e.Set()
		testenv.Receive(t, "the running waiter", other)
		e.Set()
		require.True(t, e.TryWait())
		e.Set()
		suspended.Resume()
		testenv.Receive(t, "the resumed waiter", suspended.Done)
		require.False(t, e.TryWait())
	})
}

func TestWaitersNeedNoThreadEach(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		const waiters = 1000
		before, all := testenv.Threads(), slices.Collect(maps.Values(waits()))
		var started, ended atomic.Int32
		done := locktest.Crowd(waiters, func(i int) {
			started.Add(1)
			all[i%len(all)].on(t, e)()
			ended.Add(1)
		})
		testenv.Eventually(t, "the waiters", func() bool { return started.Load() == waiters })
		testenv.Finishes(t, "the Sets", func() {
			for ; ended.Load() < waiters; runtime.Gosched() {
				e.Set()
			}
			<-done
		})
		require.Less(t, testenv.Threads(), before+runtime.GOMAXPROCS(0)+50)
	})
}

func TestUncontendedSetAndWaitDoNotAllocate(t *testing.T) {
	eachEvent(t, func(t *testing.T, e event.Event) {
		require.Zero(t, testing.AllocsPerRun(100, func() {
			e.Set()
			e.Wait()
			e.Reset()
		}))
	})
}

func TestOneEventServesBubblesInTurnAndGoroutinesOutside(t *testing.T) {
	eachEventAndWait(t, func(t *testing.T, e event.Event, w wait) {
		for range 2 {
			outside := locktest.GoAsleep(t, w.on(t, e))
			locktest.Bubble(t, func(t *testing.T) {
				ended := queue(1, w.on(t, e))
				e.Set()
				e.Set()
				assert.Equal(t, []bool{true}, ended())
			})
			testenv.Receive(t, "the waiter outside", outside)
			e.Reset()
		}
	})
}

func TestDoneIsClosedByTheNextSetAndStaysClosed(t *testing.T) {
	var e event.Manual
	for range 2 {
		first, second := e.Done(), e.Done()
		e.Reset()
		require.False(t, locktest.Ended(first))
		e.Set()
		during := e.Done()
		e.Reset()
		for _, done := range []<-chan struct{}{first, second, during} {
			require.True(t, locktest.Ended(done))
		}
	}
}

func TestDoneThatRacesWithSetIsClosed(t *testing.T) {
	for range 1000 {
		var e event.Manual
		done := make([]<-chan struct{}, 3)
		<-locktest.Crowd(len(done)+2, func(i int) {
			if i%2 == 0 {
				done[i/2] = e.Done()
			} else {
				e.Set()
			}
		})
		require.False(t, slices.ContainsFunc(done, func(c <-chan struct{}) bool { return !locktest.Ended(c) }))
	}
}

func TestDoneOfASetEventWorksInEveryBubble(t *testing.T) {
	var e event.Manual
	e.Set()
	for range 2 {
		locktest.Bubble(t, func(t *testing.T) { require.True(t, locktest.Ended(e.Done())) })
	}
	require.True(t, locktest.Ended(e.Done()))
}
