package managed_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// A counter is a thread that counts its sleeps.
type counter struct{ blocks, unblocks int }

func (c *counter) Block()        { c.blocks++ }
func (c *counter) Unblock()      { c.unblocks++ }
func (*counter) Suspended() bool { return false }

// manage makes thread stand for the calling goroutine, until undo is called.
func manage(thread managed.Thread) (undo func()) {
	id := goroutine.ID()
	managed.SetFinder(func() managed.Thread {
		if goroutine.ID() != id {
			return nil
		}
		return thread
	})
	return func() { managed.SetFinder(func() managed.Thread { return nil }) }
}

func ExampleCurrent() {
	fmt.Println(managed.Current() != nil)
	defer manage(new(counter))()
	fmt.Println(managed.Current() != nil)
	// Output:
	// false
	// true
}

func TestEveryWaitBlocksItsThreadAndUnblocksItAgain(t *testing.T) {
	locktest.EachFutile(t, func(t *testing.T, futile locktest.Futile) {
		wait, thread := futile.New(t), new(counter)
		defer manage(thread)()
		// A wait may run out before it gets to sleep.
		testenv.Eventually(t, "a sleep", func() bool { return !wait(time.Millisecond) && thread.blocks > 0 })
		require.Equal(t, thread.blocks, thread.unblocks)
	})
}

func TestUncontendedCallsLeaveTheThreadRunning(t *testing.T) {
	locktest.EachCall(t, locktest.Calls(), func(t *testing.T, l locktest.Lock, take func(locktest.Lock)) {
		thread := new(counter)
		defer manage(thread)()
		locktest.Visit(l, take)
		require.Zero(t, *thread)
	})
}
