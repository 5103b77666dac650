package waitq

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/sched"
	"github.com/threadcritical/threadcritical/internal/testenv"
)

// sleepUnder starts a wait with ctx in the seat of q, and returns once it has parked under l.
func sleepUnder(ctx context.Context, t *testing.T, q *Queue, l *lease) (*Waiter, <-chan Outcome) {
	t.Helper()
	limit, outcome := Until(ctx), make(chan Outcome, 1)
	w := q.Join(&limit)
	go func() {
		b := takeBell()
		b.done, b.lease = ctx.Done(), l
		b.giveBack()
		outcome <- w.Sleep(&limit)
	}()
	testenv.Eventually(t, "the waiter to park", func() bool { return w.state.Load() != awake })
	require.Same(t, w, l.sleeper.Load())
	return w, outcome
}

func TestLeaseIsOnlyForARepeatedContext(t *testing.T) {
	other, cancel := context.WithCancel(t.Context())
	defer cancel()
	b := new(bell)
	for range leaseAfter {
		require.Nil(t, b.leaseOn(t.Context()))
	}
	require.NotNil(t, b.leaseOn(t.Context()))
	require.Nil(t, b.leaseOn(other), "the lease listens to another context")
}

func TestWakeEndsAWaitUnderALeaseAndLeavesBothForTheNext(t *testing.T) {
	q, l := new(Queue), new(lease)
	w, outcome := sleepUnder(t.Context(), t, q, l)
	require.True(t, q.WakeOne())
	require.Equal(t, Woken, testenv.Receive(t, "the waiter", outcome))
	assert.Nil(t, l.sleeper.Load())
	assert.Same(t, w, q.Join(&endless))
}

func TestWaitOutlastsItsLease(t *testing.T) {
	for _, want := range []Outcome{Woken, Withdrawn} {
		ctx, cancel := context.WithCancel(t.Context())
		q, l := new(Queue), new(lease)
		w, outcome := sleepUnder(ctx, t, q, l)
		l.lapse()
		awaitState(t, w, onBell)
		if want == Woken {
			require.True(t, q.WakeOne())
		} else {
			cancel()
		}
		assert.Equal(t, want, testenv.Receive(t, "the waiter", outcome))
		cancel()
	}
}

func TestLateRouseCannotReachTheNextWaiterInTheSeat(t *testing.T) {
	q, l := new(Queue), new(lease)
	w, outcome := sleepUnder(t.Context(), t, q, l)
	l.sleeper.Store(&lapsed) // The first half of lapse.
	require.True(t, q.WakeOne())
	require.Equal(t, Woken, testenv.Receive(t, "the waiter", outcome))
	assert.NotSame(t, w, q.Join(&endless))
}

func TestRouseBeforeTheParkIsNotLost(t *testing.T) {
	w := NewWaiter()
	w.rouse()
	testenv.Finishes(t, "the park", func() { sched.Park(&w.state) })
	assert.True(t, w.Waiting())
}

func TestLeaseListensToItsContext(t *testing.T) {
	ctx := &manualContext{Context: context.Background(), done: make(chan struct{})}
	newLease(ctx)
	require.NotNil(t, ctx.callback, "a cancellation would be noticed only when the lease runs out")
}

// A manualContext records who listens to it.
type manualContext struct {
	context.Context
	done     chan struct{}
	callback func()
}

func (c *manualContext) Done() <-chan struct{} { return c.done }

func (c *manualContext) AfterFunc(f func()) func() bool {
	c.callback = f
	return func() bool { return true }
}

func TestLeaseLetsGoOfAContextThatIsNeverCancelled(t *testing.T) {
	l := weak.Make(newLease(t.Context()))
	testenv.Eventually(t, "the lease to be collected", func() bool {
		runtime.GC()
		return l.Value() == nil
	})
}

func TestEachWakeReachesExactlyOneWaiterWhileLeasesEnd(t *testing.T) {
	var (
		q            Queue
		given, taken atomic.Int32
		group        sync.WaitGroup
	)
	for range 3 {
		group.Go(func() {
			for round := range 300 {
				ctx, cancel := context.WithCancel(t.Context())
				group.Go(func() {
					defer cancel()
					for wakes := 0; wakes < leaseAfter+round%leaseAfter; runtime.Gosched() {
						if q.WakeOne() {
							wakes++
							given.Add(1)
						}
					}
				})
				for limit := Until(ctx); q.Join(&limit).Sleep(&limit) == Woken; {
					taken.Add(1)
				}
				assert.Error(t, ctx.Err())
			}
		})
	}
	testenv.Finishes(t, "the waiters", group.Wait)
	require.Equal(t, given.Load(), taken.Load())
}
