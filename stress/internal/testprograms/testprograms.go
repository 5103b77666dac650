// Package testprograms holds small concurrent programs, each with a bug and its fix, to test Explore on.
// Every access to their data is synchronized. The race detector sees only the one that sends on a closed channel.
package testprograms

import (
	"sync"
	"testing"
)

// A Program is a test body that can be run with its bug or with the fix.
type Program struct {
	Name string
	// Freezes is how many threads must be stopped in a window. It may take others to bring them there in the right order.
	Freezes int
	// Background is set if the window is in a goroutine that the code under test starts.
	Background bool
	// Symptom is a regular expression for what a report of the bug says.
	Symptom string
	Run     func(t testing.TB, fixed bool)
}

// Body returns the body that runs p.
func (p Program) Body(fixed bool) func(testing.TB) { return func(t testing.TB) { p.Run(t, fixed) } }

const (
	hangs = "never returned"
	leaks = "left a goroutine"
)

// All lists the programs.
var All = []Program{
	{"lazy-load", 1, false, "loaded 2 times", lazyLoad},
	{"one-line-add", 1, false, "the count is 1", oneLineAdd},
	{"load-then-store", 1, false, "two sessions", loadThenStore},
	{"revived-reference", 1, false, "freed 2 times", revivedReference},
	{"late-growth", 1, false, "lost an item", lateGrowth},
	{"aba", 1, false, "handed out twice", aba},
	{"double-close", 1, false, "close of closed channel", doubleClose},
	{"send-on-closed", 1, false, "send on closed channel|runtime.closechan", sendOnClosed},
	{"lock-order", 1, false, hangs, lockOrder},
	{"recursive-read-lock", 1, false, hangs, recursiveReadLock},
	{"keyed-lock", 1, false, "the balance is", keyedLock},
	{"weighted-semaphore", 1, false, "units are still taken", weightedSemaphore},
	{"lost-signal", 1, false, hangs, lostSignal},
	{"stolen-wake", 1, false, "empty queue", stolenWake},
	{"waitgroup-reuse", 1, false, "WaitGroup is reused|WaitGroup misuse|has a data race", waitGroupReuse},
	{"lost-cancel", 1, true, leaks, lostCancel},
	{"retiring-worker", 1, true, hangs, retiringWorker},
	{"unflushed-close", 1, true, "wrote 0 of 1", unflushedClose},
	{"stale-refresh", 1, true, "is stale", staleRefresh},
	{"abandoned-reply", 1, true, leaks, abandonedReply},
	{"seqlock", 2, false, "torn", seqlock},
	{"rotation", 2, false, "nil pointer", rotation},
	{"lock-cycle", 1, false, hangs, lockCycle},
	{"peterson", 2, false, "both were inside", peterson},
	{"double-collect", 2, false, "the total is", doubleCollect},
}

// together runs each function on a goroutine of its own, and waits for them all.
func together(functions ...func()) {
	var wg sync.WaitGroup
	for _, f := range functions {
		wg.Go(f)
	}
	wg.Wait()
}
