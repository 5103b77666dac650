package waitq

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

var endless Limit

// A spy is a managed thread that runs a function whenever a waker asks about it.
type spy func()

func (spy) Block()            {}
func (spy) Unblock()          {}
func (s spy) Suspended() bool { s(); return false }

func awaitState(t *testing.T, w *Waiter, state uintptr) {
	t.Helper()
	testenv.Eventually(t, "the waiter to sleep", func() bool { return w.state.Load() == state })
}

func TestSeatIsReusedOnceItsWaiterHasLeft(t *testing.T) {
	var q Queue
	seat := q.Join(&endless)
	require.True(t, q.WakeOne())
	second := q.Join(&endless)
	require.NotSame(t, seat, second, "the first waiter has yet to read its outcome")
	require.Equal(t, Withdrawn, second.Withdraw())
	require.Equal(t, Woken, seat.Sleep(&endless))
	require.True(t, q.Empty())
	require.False(t, q.WakeOne())

	require.Same(t, seat, q.Join(&endless))
	require.False(t, q.Empty())
	require.Equal(t, Withdrawn, seat.Withdraw())
}

func TestSeatIsNotForTimedWaitsOrManagedThreads(t *testing.T) {
	timed := For(time.Hour)
	assert.False(t, new(Queue).Join(&timed).isSeat)
	managed.SetFinder(func() managed.Thread { return spy(func() {}) })
	defer managed.SetFinder(func() managed.Thread { return nil })
	assert.False(t, new(Queue).Join(&endless).isSeat)
}

func TestSeatKeepsTheOrderOfArrival(t *testing.T) {
	var q Queue
	first, second := q.Join(&endless), q.Join(&endless)
	require.True(t, q.WakeOne())
	require.Equal(t, Woken, first.Withdraw())
	third := q.Join(&endless) // The seat is vacant, but ahead of second.
	require.True(t, q.WakeOne())
	require.Equal(t, Woken, second.Withdraw())
	require.Equal(t, Withdrawn, third.Withdraw())
}

func TestWakeOneNoticesASeatTakenWhileItLooks(t *testing.T) {
	var (
		q             Queue
		first, second *Waiter
	)
	leaver := NewWaiter()
	leaver.thread = spy(func() {
		leaver.Withdraw()
		first, second = q.Join(&endless), q.Join(&endless)
	})
	q.Push(leaver)
	require.True(t, q.WakeOne())
	require.Equal(t, Woken, first.Withdraw())
	require.Equal(t, Withdrawn, second.Withdraw())
}

func TestWakeAllAndNudgeAllReachTheSeatAndTheList(t *testing.T) {
	for want, end := range map[Outcome]func(*Queue){Woken: (*Queue).WakeAll, Nudged: (*Queue).NudgeAll} {
		for n := 1; n <= 3; n++ {
			var (
				q       Queue
				waiters []*Waiter
			)
			for range n {
				waiters = append(waiters, q.Join(&endless))
			}
			end(&q)
			for _, w := range waiters {
				require.Equal(t, want, w.Withdraw())
			}
			require.True(t, q.Join(&endless).isSeat, "the seat stayed closed")
		}
	}
}

func TestWakeAllUnderWayLeavesALatecomerAlone(t *testing.T) {
	var q Queue
	q.flushing.Add(1)
	limit := q.claimList()
	late := q.Join(&endless)
	q.endBefore(limit, Woken)
	require.Equal(t, Withdrawn, late.Withdraw())
}

// Whichever of the two calls is taken to come first, the latecomer is owed a wake.
func TestWakeOneReachesALatecomerWhileWakeAllIsStalled(t *testing.T) {
	for name, stall := range map[string]func(*Queue){
		"before it wakes the seat": func(q *Queue) {
			q.Join(&endless)
			q.flushing.Add(1)
			q.claimList()
		},
		"before it marks the list": func(q *Queue) {
			q.Push(NewWaiter())
			q.flushing.Add(1)
			q.choosing.Add(1)
		},
	} {
		var q Queue
		stall(&q)
		late := q.Join(&endless)
		q.WakeOne()
		assert.Equal(t, Woken, late.Withdraw(), name)
	}
}

func TestCancelledWaiterLeavesSeatAndBellToAWakerThatHasYetToRing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var q Queue
	limit := Until(ctx)
	w := q.Join(&limit)
	done := testenv.Go(func() { assert.Equal(t, Woken, w.Sleep(&limit)) })
	awaitState(t, w, onBell)
	require.True(t, w.state.CompareAndSwap(onBell, uintptr(Woken))) // The first half of end.
	cancel()
	testenv.Receive(t, "the cancelled waiter", done)

	next := q.Join(&endless)
	assert.NotSame(t, w, next)
	assert.True(t, next.isSeat)
	assert.NotSame(t, w.bell, w.bell.home.bell.Load(), "a late ring would end another wait")
}

func TestEachWakeReachesExactlyOneWaiterThroughTheSeat(t *testing.T) {
	var (
		q            Queue
		given, taken atomic.Int32
		group        sync.WaitGroup
	)
	for range 2 {
		group.Go(func() {
			for round := range 2000 {
				ctx, cancel := context.WithCancel(t.Context())
				limit := Until(ctx)
				w := q.Join(&limit)
				group.Go(func() {
					defer cancel()
					if round%2 == 0 {
						cancel()
					}
					if q.WakeOne() {
						given.Add(1)
					}
				})
				if how := w.Sleep(&limit); how == Woken {
					taken.Add(1)
				} else {
					assert.Equal(t, Withdrawn, how)
					assert.Error(t, ctx.Err())
				}
			}
		})
	}
	testenv.Finishes(t, "the waiters", group.Wait)
	require.Positive(t, given.Load())
	require.Equal(t, given.Load(), taken.Load())
}

func TestLoneWaiterDoesNotAllocate(t *testing.T) {
	goroutine.ID()
	if testing.AllocsPerRun(10, func() { goroutine.ID() }) > 0 {
		t.Skipf("no fast goroutine id on %s", runtime.GOARCH)
	}
	for name, limit := range map[string]Limit{"endless": {}, "cancellable": Until(t.Context())} {
		var (
			q    Queue
			stop atomic.Bool
		)
		waker := testenv.Go(func() {
			for ; !stop.Load(); runtime.Gosched() {
				q.WakeOne()
			}
		})
		assert.Zero(t, testing.AllocsPerRun(200, func() { q.Join(&limit).Sleep(&limit) }), name)
		stop.Store(true)
		testenv.Receive(t, "the waker", waker)
	}
}
