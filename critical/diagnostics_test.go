package critical

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func awaitWaiters(t *testing.T, s *Section, n int) {
	t.Helper()
	testenv.Eventually(t, "the waiters to sleep", func() bool { return len(waiters()[&s.state.Lock]) == n })
}

//go:noinline
func busyInsideTheSection(until <-chan struct{}) { <-until }

func TestStatusShowsTheHolderAtWorkAndTheWaitersInOrder(t *testing.T) {
	for _, s := range []*Section{new(Section), Global()} {
		assert.Contains(t, s.Status().String(), "is free")
		var wg sync.WaitGroup
		ids, finish := make(chan int64), make(chan struct{})
		wg.Go(func() {
			s.Do(func() { s.Do(func() { ids <- goroutine.ID(); busyInsideTheSection(finish) }) })
		})
		holder := <-ids
		var waiters []int64
		for n := range 3 {
			wg.Go(func() { ids <- goroutine.ID(); s.Do(func() {}) })
			waiters = append(waiters, <-ids)
			awaitWaiters(t, s, n+1)
		}

		var status Status
		testenv.Eventually(t, "the holder's stack to show its work", func() bool {
			status = s.Status()
			return strings.Contains(status.Holder.Stack, "busyInsideTheSection") && len(status.Waiters) == 3 && status.Waiters[2].Waited > 0
		})
		assert.Equal(t, holder, status.Holder.ID)
		assert.Equal(t, 2, status.Depth)
		for i, w := range status.Waiters {
			assert.Equal(t, waiters[i], w.ID)
			assert.Regexp(t, `^goroutine .*\n\S+`+t.Name(), w.Stack, "a stack begins at the user's frame")
		}
		assert.Empty(t, Deadlocks())

		close(finish)
		wg.Wait()
		assert.Empty(t, s.Status().Waiters)
	}
}

func TestDiagnosticsNameAHolderThatHasExited(t *testing.T) {
	var s Section
	var holder int64
	<-testenv.Go(func() { holder = goroutine.ID(); s.Lock() })
	testenv.Eventually(t, "the holder to exit", func() bool { return s.Status().Holder.Stack == "" })

	ctx, cancel := context.WithCancel(t.Context())
	waiter := testenv.Go(func() { assert.Error(t, s.LockContext(ctx)) })
	awaitWaiters(t, &s, 1)
	var dump strings.Builder
	require.NoError(t, Dump(&dump))
	assert.Contains(t, dump.String(), fmt.Sprintf("by goroutine %d, which has exited", holder))
	cancel()
	<-waiter
}

func TestHolderThatLetGoAndThenExitedIsNotBlamed(t *testing.T) {
	var s Section
	var status Status
	<-testenv.Go(func() { s.Do(func() { status = s.statusWith(nil) }) })
	var stacks map[int64]string
	testenv.Eventually(t, "the holder to exit", func() bool {
		stacks = goroutine.Stacks()
		return stacks[status.Holder.ID] == ""
	})
	assert.Equal(t, Status{Section: &s}, status.withStacks(stacks))
}

func TestTwoWaitsInOneTickOfTheClockAreToldApart(t *testing.T) {
	var s Section
	s.Lock()
	defer s.Unlock()
	contexts := make(chan context.Context)
	defer close(contexts)
	go func() {
		for ctx := range contexts {
			assert.Error(t, s.LockContext(ctx))
		}
	}()
	var seen [2]Waiter
	for i := range seen {
		ctx, cancel := context.WithCancel(t.Context())
		contexts <- ctx
		awaitWaiters(t, &s, 1)
		seen[i] = waiters()[&s.state.Lock][0]
		assert.True(t, seen[i].wait.Same(waits()[seen[i].ID].wait))
		cancel()
		awaitWaiters(t, &s, 0)
	}
	assert.False(t, seen[0].wait.Same(seen[1].wait))
}

func TestDeadlocksFindsTheCycleAndLeavesOutWhoeverWaitsBehindIt(t *testing.T) {
	ring := []*Section{new(Section), Global(), new(Section)}
	ctx, cancel := context.WithCancel(t.Context())
	var holding, done sync.WaitGroup
	holding.Add(len(ring))
	wants := sync.Map{}
	for i, s := range ring {
		next := ring[(i+1)%len(ring)]
		done.Go(func() {
			s.Lock()
			defer s.Unlock()
			wants.Store(goroutine.ID(), next)
			holding.Done()
			holding.Wait()
			if next == Global() {
				next.Do(func() {}) // Sleeps in the OS.
			} else {
				assert.Error(t, next.LockContext(ctx))
			}
		})
	}
	holding.Wait()
	done.Go(func() { ring[0].Do(func() {}) })
	awaitWaiters(t, ring[0], 2)

	var found []Deadlock
	testenv.Eventually(t, "the deadlock to be found", func() bool { found = Deadlocks(); return len(found) > 0 })
	require.Len(t, found, 1)
	require.Len(t, found[0], len(ring))
	for i, link := range found[0] {
		want, _ := wants.Load(link.ID)
		assert.Same(t, want, link.Section)
		assert.Equal(t, found[0][(i+1)%len(ring)].ID, link.Section.Status().Holder.ID)
		assert.Contains(t, link.Stack, t.Name())
	}
	assert.Contains(t, found[0].String(), "for the global section")

	cancel()
	done.Wait()
	assert.Empty(t, Deadlocks())
}

func TestDeadlocksGivesNoFalseReportOnABusyProgram(t *testing.T) {
	// Each goroutine holds one section at a time, so there is never a cycle;
	// but holders and waiters read at different moments would seem to form one.
	var sections [2]Section
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for i := g; ctx.Err() == nil; i++ {
				sections[i%2].Do(runtime.Gosched)
			}
		})
	}
	defer wg.Wait()
	defer cancel()
	for i := range 3000 {
		require.Empty(t, Deadlocks())
		if i%16 == 0 {
			runtime.Gosched()
		}
	}
}
