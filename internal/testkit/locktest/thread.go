package locktest

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// A Thread is a goroutine that the locks take for a managed thread. A test can
// stop it at the instant it comes out of a sleep, with no help from the OS.
type Thread struct {
	Done <-chan struct{} // Closed when its function has returned.

	blocked, frozen, suspended, stopped atomic.Bool

	tb      testing.TB
	resumed chan struct{}
	resume  sync.Once
}

var threads sync.Map // From goroutine id to *Thread.

func currentThread() managed.Thread {
	if t, ok := threads.Load(goroutine.ID()); ok {
		return t.(*Thread)
	}
	return nil
}

// Start runs f on a new Thread, and returns once that is about to sleep. It
// displaces package thread's hook, so a test binary cannot use both.
func Start(tb testing.TB, f func()) *Thread {
	tb.Helper()
	managed.SetFinder(currentThread)
	t := &Thread{tb: tb, resumed: make(chan struct{})}
	t.Done = testenv.Go(func() {
		threads.Store(goroutine.ID(), t)
		defer threads.Delete(goroutine.ID())
		f()
	})
	tb.Cleanup(func() {
		t.Resume()
		managed.SetFinder(func() managed.Thread { return nil })
	})
	testenv.Eventually(tb, "the thread to block", t.blocked.Load)
	return t
}

// Freeze stops t when its sleep ends, as a debugger would: the locks are not
// told. If t is between two sleeps, Freeze waits for the next.
func (t *Thread) Freeze() {
	t.frozen.Store(true)
	testenv.Eventually(t.tb, "the thread to block or stop", func() bool { return t.blocked.Load() || t.Stopped() })
}

// Suspend stops t when its sleep ends, as package thread would: the locks are told.
func (t *Thread) Suspend() {
	t.suspended.Store(true)
	t.Freeze()
}

// Stopped reports whether t has come out of a sleep and been stopped.
func (t *Thread) Stopped() bool { return t.stopped.Load() }

// Resume lets t go on, for good.
func (t *Thread) Resume() {
	t.suspended.Store(false)
	t.resume.Do(func() { close(t.resumed) })
}

// Block implements [managed.Thread].
func (t *Thread) Block() {
	if t.blocked.Swap(true) {
		panic("Block of a thread that is blocked")
	}
}

// Unblock implements [managed.Thread].
func (t *Thread) Unblock() {
	if !t.blocked.Swap(false) {
		panic("Unblock of a thread that is not blocked")
	}
	// Freeze writes and reads these in the opposite order.
	if t.frozen.Load() {
		t.stopped.Store(true)
		<-t.resumed
	}
}

// Suspended implements [managed.Thread].
func (t *Thread) Suspended() bool { return t.suspended.Load() }
