//go:build !wasm

package thread_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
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
	"github.com/threadcritical/threadcritical/thread"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

func dump(t *testing.T) string {
	var text strings.Builder
	testenv.Finishes(t, "Dump", func() { assert.NoError(t, thread.Dump(&text)) })
	return text.String()
}

func TestListingWorksWhileThreadsAreSuspendedAndDeadlocked(t *testing.T) {
	locktest.SkipUnderLockcheck(t, "the deadlock is a panic")
	needOSThreads(t)
	if !testenv.Isolate(t) {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var mu threadcritical.Mutex
	var holding sync.WaitGroup
	holding.Add(2)
	deadlock := func(name string, first, second func()) *thread.Thread {
		th := thread.New(func(*thread.Thread) error {
			first()
			holding.Done()
			holding.Wait()
			second()
			return nil
		}, thread.Options{Name: name})
		require.NoError(t, th.Start())
		return th
	}
	holder := deadlock("holder", func() { critical.Enter(); critical.Enter() }, mu.Lock)
	waiter := deadlock("a\tb\n\x1b[2J", mu.Lock, critical.Enter)
	holding.Wait()
	require.NoError(t, waiter.Suspend(patient(t)))
	require.NoError(t, waiter.Suspend(patient(t)))
	require.NoError(t, holder.Suspend(patient(t)))

	list, err := thread.List()
	require.NoError(t, err)
	for i := range list[:2] {
		assert.GreaterOrEqual(t, list[i].CPUTime, time.Duration(0))
		list[i].CPUTime = 0
	}
	assert.Equal(t, []thread.Info{
		{ID: holder.ID(), OSID: holder.OSID(), Name: "holder", State: thread.Suspended, SuspendCount: 1, GlobalDepth: 2},
		{ID: waiter.ID(), OSID: waiter.OSID(), Name: waiter.Name(), State: thread.Suspended, SuspendCount: 2},
	}, list[:2])
	var others []int64
	for _, info := range list[2:] {
		assert.Equal(t, thread.Unmanaged, info.State)
		others = append(others, info.OSID)
	}
	assert.Contains(t, others, osthread.Self())
	assert.NotContains(t, others, holder.OSID())
	assert.True(t, slices.IsSorted(others))

	text := dump(t)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	assert.Equal(t, fmt.Sprintf("OS threads: %d, managed: 2, running: 0, blocked: 0, suspended: 2", len(lines)-3), lines[0])
	assert.Equal(t, fmt.Sprintf("global section: held by %v (suspended) at depth 2", holder), lines[1])
	assert.Regexp(t, fmt.Sprintf(`^%d +%d +suspended +1 +2 +\S+s +"holder"$`, holder.ID(), holder.OSID()), lines[3])
	assert.Contains(t, lines[4], `"a\tb\n\x1b[2J"`)
	assert.NotContains(t, text, "\x1b")
}

func TestListingNamesAHolderThatIsGone(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	assert.NotContains(t, dump(t), "global section")
	critical.Do(func() {
		assert.Contains(t, dump(t), fmt.Sprintf("held by goroutine %d at depth 1", goroutine.ID()))
	})
	th := start(t, func(*thread.Thread) error { critical.Enter(); return nil }, thread.Options{})
	require.NoError(t, th.Join(patient(t)))
	text := dump(t)
	assert.Contains(t, text, fmt.Sprintf("held by %v (done) at depth 1", th))
	assert.Contains(t, text, "managed: 0")
}

func TestDumpReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	assert.ErrorIs(t, thread.Dump(w), io.ErrClosedPipe)
}
