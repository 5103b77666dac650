package waitq_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

func Example() {
	var (
		ready   atomic.Bool
		waiters waitq.Queue
	)
	go func() {
		ready.Store(true)
		waiters.WakeAll()
	}()
	for !ready.Load() {
		w := waitq.NewWaiter()
		waiters.Push(w)
		if ready.Load() {
			w.Withdraw()
		} else {
			w.Sleep(new(waitq.Limit))
		}
	}
	fmt.Println("ready")
	// Output: ready
}

func push(q *waitq.Queue, n int) []*waitq.Waiter {
	waiters := make([]*waitq.Waiter, n)
	for i := range waiters {
		waiters[i] = waitq.NewWaiter()
		q.Push(waiters[i])
	}
	return waiters
}

func TestQueueActsAsAListInOrderOfArrival(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var (
		q    waitq.Queue
		list []*waitq.Waiter
	)
	for range 5000 {
		switch choice := random.IntN(100); {
		case choice < 50:
			list = append(list, push(&q, 1)...)
		case choice < 80 && len(list) > 0:
			i := random.IntN(len(list))
			require.Equal(t, waitq.Withdrawn, list[i].Withdraw())
			list = slices.Delete(list, i, i+1)
		case choice < 98:
			require.Equal(t, len(list) > 0, q.Wake(waitq.Woken))
			if len(list) > 0 {
				require.Equal(t, waitq.Woken, list[0].Withdraw())
				list = list[1:]
			}
		default:
			for q.WakeAll(); len(list) > 0; list = list[1:] {
				require.Equal(t, waitq.Woken, list[0].Withdraw())
			}
		}
		require.Equal(t, len(list), q.Len())
		require.Equal(t, len(list) == 0, q.Empty())
	}
}

func TestEachWakeReachesExactlyOneWaiter(t *testing.T) {
	var (
		q            waitq.Queue
		given, taken atomic.Int32
	)
	testenv.Receive(t, "the crowd", locktest.Crowd(6, func(g int) {
		for round := range 3000 {
			waiters := push(&q, 1+round%3)
			if round%16 == g {
				runtime.Gosched()
			}
			if round%2 == 0 {
				if q.Wake(waitq.Woken) {
					given.Add(1)
				} else {
					assert.False(t, waiters[0].Waiting(), "Wake overlooked a waiter")
				}
			}
			for _, w := range waiters {
				if w.Withdraw() == waitq.Woken {
					taken.Add(1)
				}
			}
		}
	}))
	require.Positive(t, given.Load())
	require.Equal(t, given.Load(), taken.Load())
	require.True(t, q.Empty())
}

func TestSweepsNeverDropAWaiter(t *testing.T) {
	var q waitq.Queue
	kept := make([][]*waitq.Waiter, 4)
	testenv.Receive(t, "the crowd", locktest.Crowd(len(kept), func(g int) {
		for range 300 {
			kept[g] = append(kept[g], push(&q, 1)...)
			for _, w := range push(&q, 20) {
				w.Withdraw()
			}
		}
	}))
	q.WakeAll()
	require.False(t, slices.ContainsFunc(slices.Concat(kept...), (*waitq.Waiter).Waiting))
}

func TestQueueKeepsNoMemoryForWaitersThatHaveGone(t *testing.T) {
	const waiters = 20_000
	for name, end := range map[string]func(*waitq.Queue, *waitq.Waiter){
		"withdrawn behind one that stays": func(_ *waitq.Queue, w *waitq.Waiter) { w.Withdraw() },
		"woken after one that is frozen":  func(q *waitq.Queue, _ *waitq.Waiter) { q.WakeAll() },
	} {
		var q waitq.Queue
		first, before := push(&q, 1), locktest.LiveHeap()
		for range waiters {
			end(&q, push(&q, 1)[0])
		}
		assert.Less(t, locktest.LiveHeap()-before, int64(waiters*4), name)
		runtime.KeepAlive(first)
		runtime.KeepAlive(&q)
	}
}

func TestFirstWakeEndsAGroupsWaitInEveryQueue(t *testing.T) {
	queues := make([]waitq.Queue, 3)
	for woken := range queues {
		group := waitq.NewGroup(len(queues))
		for i, member := range group.Members {
			queues[i].Push(member)
		}
		require.True(t, queues[woken].Wake(waitq.Woken))
		for i := range queues {
			require.False(t, queues[i].Wake(waitq.Woken))
		}
		require.Equal(t, waitq.Woken, group.Sleep(new(waitq.Limit)))
		require.Equal(t, woken, group.Leave())
	}
}
