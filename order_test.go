package threadcritical_test

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func TestWaitersKeepTheirOrderBehindARelocker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // So that the relocker runs before the waiter it woke.
	threadcritical.HoldWatchdog(t)                  // It takes a slow waiter for a frozen one.
	want := []int{0, 1, 2, 3, 4}
	var (
		m      threadcritical.Mutex
		served []int
		ids    = make([]atomic.Int64, len(want))
		ended  []<-chan struct{}
	)
	// Preconditions: the caller holds m.
	awaitSleepers := func() {
		testenv.Eventually(t, "the waiters to sleep", func() bool {
			stacks, asleep := goroutine.Stacks(), 0
			for i := range ids {
				if strings.Contains(stacks[ids[i].Load()], "[sync.Mutex.Lock") {
					asleep++
				}
			}
			return asleep == len(ended)-len(served) && asleep == locktest.Waiters(&m)
		})
	}
	m.Lock()
	for i := range want {
		ended = append(ended, testenv.Go(func() {
			ids[i].Store(goroutine.ID())
			m.Lock()
			defer m.Unlock()
			served = append(served, i)
		}))
		awaitSleepers()
	}
	// With no claim, the first waiter is woken and loses.
	for range 3 {
		atomic.AndUint32(&locktest.State(&m).Wanted, ^uint32(lockstate.Claim))
		m.Unlock()
		for !m.TryLock() {
			runtime.Gosched()
		}
		awaitSleepers()
	}
	m.Unlock()
	for _, done := range ended {
		testenv.Receive(t, "a waiter", done)
	}
	require.Equal(t, want, served)
}
