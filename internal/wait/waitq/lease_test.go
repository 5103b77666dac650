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

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// idleLease returns a lease that only the test ends.
func idleLease() *lease { return &lease{term: time.NewTimer(time.Hour)} }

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

func TestLapsedLeaseIsEarnedAgain(t *testing.T) {
	old := newLease(t.Context().Done(), 0)
	awaitLapse(t, old)
	b := &bell{done: t.Context().Done(), lease: old}
	for range leaseAfter {
		require.Nil(t, b.leaseOn(t.Context()))
	}
	require.NotNil(t, b.leaseOn(t.Context()))
}

func TestWakeEndsAWaitUnderALeaseAndLeavesBothForTheNext(t *testing.T) {
	q, l := new(Queue), idleLease()
	w, outcome := sleepUnder(t.Context(), t, q, l)
	require.True(t, q.WakeOne())
	require.Equal(t, Woken, testenv.Receive(t, "the waiter", outcome))
	assert.Nil(t, l.sleeper.Load())
	assert.Same(t, w, q.Join(&endless))
}

func TestWaitOutlastsItsLease(t *testing.T) {
	for _, want := range []Outcome{Woken, Withdrawn} {
		ctx, cancel := context.WithCancel(t.Context())
		q, l := new(Queue), idleLease()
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
	q, l := new(Queue), idleLease()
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

func awaitLapse(t *testing.T, l *lease) {
	t.Helper()
	testenv.Eventually(t, "the lease to end", func() bool { return l.sleeper.Load() == &lapsed })
}

func TestLeaseListensToItsContext(t *testing.T) {
	done := make(chan struct{})
	l := newLease(done, time.Hour)
	close(done)
	awaitLapse(t, l)
}

func TestLeaseEndsWhenItsGoroutineChangesContext(t *testing.T) {
	l := newLease(nil, time.Hour)
	b := &bell{lease: l}
	b.leaseOn(t.Context())
	awaitLapse(t, l)
}

func earnLease(ctx context.Context) *lease {
	b := &bell{done: ctx.Done(), repeats: leaseAfter}
	return b.leaseOn(ctx)
}

// A detachedContext has kept the deadline of a context whose cancellation it ignores.
type detachedContext struct{ context.Context }

func (detachedContext) Deadline() (time.Time, bool) { return time.Unix(0, 0), true }

func TestLeaseEndsThoughItsContextIsNeverCancelled(t *testing.T) {
	awaitLapse(t, earnLease(detachedContext{t.Context()}))
}

// A pooledContext counts the calls that it gets after its request is over.
type pooledContext struct {
	context.Context
	recycled  atomic.Bool
	lateCalls atomic.Int32
}

func (c *pooledContext) Done() <-chan struct{} {
	if c.recycled.Load() {
		c.lateCalls.Add(1)
	}
	return c.Context.Done()
}

func TestLeaseLeavesItsContextAloneAfterTheWait(t *testing.T) {
	ctx := &pooledContext{Context: t.Context()}
	l := earnLease(ctx)
	ctx.recycled.Store(true)
	awaitLapse(t, l)
	assert.Zero(t, ctx.lateCalls.Load())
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
