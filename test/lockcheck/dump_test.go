//go:build lockcheck

package lockcheck

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func dump(t *testing.T) string {
	var text strings.Builder
	require.NoError(t, critical.Dump(&text))
	return text.String()
}

func awaitDump(t *testing.T, want string) (text string) {
	t.Helper()
	testenv.Eventually(t, want, func() bool { text = dump(t); return strings.Contains(text, want) })
	return text
}

func awaitDeadlock(t *testing.T) critical.Deadlock {
	t.Helper()
	var found []critical.Deadlock
	testenv.Eventually(t, "a deadlock", func() bool { found = critical.Deadlocks(); return len(found) > 0 })
	require.Len(t, found, 1)
	return found[0]
}

func TestDumpSaysWhereAHolderThatHasExitedTookItsLock(t *testing.T) {
	test := func(t *testing.T, l locktest.Lock) {
		if !testenv.Isolate(t, testenv.PromptExit) {
			return
		}
		var id int64
		var line string
		<-testenv.Go(func() {
			id, line = goroutine.ID(), nextLine()
			l.Lock()
		})
		exited := fmt.Sprintf("by goroutine %d, which has exited\n  goroutine %[1]d took it at\n    %s ", id, line)
		assert.Contains(t, awaitDump(t, exited), "has no waiter")

		waiterLine := nextLine()
		go func() { l.Lock() }()
		text := awaitDump(t, "has waited")
		assert.Contains(t, text, exited)
		assert.Contains(t, text, " at "+waiterLine+"\n")
		assert.NotContains(t, text, "has no waiter")
	}
	for _, kind := range locktest.Kinds() {
		t.Run(kind.Name, func(t *testing.T) { test(t, kind.New()) })
	}
}

func TestDumpShowsEveryReaderAndNoWaiterOfACond(t *testing.T) {
	if !testenv.Isolate(t, testenv.PromptExit) {
		return
	}
	c := threadcritical.NewCond(new(mutex))
	locktest.GoAsleep(t, func() { c.L.Lock(); c.Wait() })
	testenv.Eventually(t, "Wait to let go", func() bool { return dump(t) == "no goroutine is waiting for a lock\n" })

	var rw rwMutex
	for range 3 {
		locktest.Hold(t, locktest.ReadSide(&rw))
	}
	go rw.Lock()
	assert.Equal(t, 3, strings.Count(awaitDump(t, "has waited"), fmt.Sprintf("RWMutex %p is held for reading", &rw)))
}

func TestDeadlocksFollowsEveryKindOfLock(t *testing.T) {
	if !testenv.Isolate(t, testenv.PromptExit) {
		return
	}
	m, written, read, s := new(mutex), new(rwMutex), new(rwMutex), new(critical.Section)
	held := []locktest.Lock{m, written, locktest.ReadSide(read), s}
	wanted := []locktest.Lock{locktest.ReadSide(written), read, s, m}
	locktest.Hold(t, locktest.ReadSide(read)) // A holder that leads nowhere.
	var holding sync.WaitGroup
	holding.Add(len(held))
	lines := make(chan string, len(held))
	for i := range held {
		go func() {
			lines <- nextLine()
			held[i].Lock()
			holding.Done()
			holding.Wait()
			wanted[i].TryLockFor(time.Hour) // Lock would panic.
		}()
	}
	cycle, line := awaitDeadlock(t), <-lines
	var names []string
	for _, link := range cycle {
		names = append(names, link.Lock)
		assert.Equal(t, strings.HasPrefix(link.Lock, "section"), link.Section == s)
		assert.True(t, strings.HasPrefix(link.LockedAt, line), link.LockedAt)
		assert.Regexp(t, `^goroutine .*\n\S+`+t.Name(), link.Stack)
	}
	assert.ElementsMatch(t, []string{
		fmt.Sprintf("Mutex %p", m), fmt.Sprintf("RWMutex %p", written), fmt.Sprintf("RWMutex %p", read), fmt.Sprintf("section %p", s),
	}, names)
	assert.Contains(t, dump(t), "deadlock of 4 goroutines")
}

func TestDeadlocksFindsAReaderBehindAWriter(t *testing.T) {
	if !testenv.Isolate(t, testenv.PromptExit) {
		return
	}
	var rw rwMutex
	go func() {
		rw.RLock()
		go rw.Lock()
		locktest.AwaitWaiters(t, &rw, 1)
		rw.TryRLockFor(time.Hour)
	}()
	cycle := awaitDeadlock(t)
	assert.Len(t, cycle, 2)
	assert.Contains(t, cycle.String(), "waits to write")
}

func TestWaitForOnesOwnMutexIsADeadlockOnlyOnceItHasLasted(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t, testenv.PromptExit) {
		return
	}
	var m mutex
	go nest(&m, &m)
	cycle := awaitDeadlock(t)
	require.Len(t, cycle, 1)
	assert.GreaterOrEqual(t, cycle[0].Waited, 5*time.Second)
	m.Unlock() // The report has not ended the wait.
	testenv.Eventually(t, "the wait to end", func() bool { return locktest.Waiters(&m) == 0 })
}

func TestDeadlocksGivesNoFalseReportOnBusyLocks(t *testing.T) {
	if !testenv.Isolate(t, testenv.PromptExit) {
		return
	}
	var locks [2]rwMutex
	ctx, cancel := context.WithCancel(t.Context())
	done := locktest.Crowd(6, func(g int) {
		for i := g; ctx.Err() == nil; i++ {
			l := []sync.Locker{&locks[i%2], locks[i%2].RLocker()}[i%3%2]
			l.Lock()
			time.Sleep(time.Microsecond)
			l.Unlock()
		}
	})
	for range 300 {
		assert.Empty(t, critical.Deadlocks())
		assert.NotContains(t, dump(t), "has exited")
	}
	cancel()
	<-done
}
