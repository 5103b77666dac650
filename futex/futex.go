package futex

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// Wait sleeps until it is woken, if *addr == old, and otherwise returns at once.
// It may also return for no reason, so the caller checks the word again.
// Like every function here, it panics if addr is nil.
func Wait(addr *atomic.Uint32, old uint32) {
	private.wait(notNil("Wait", addr), old, waitq.Limit{})
}

// WaitFor is [Wait] for at most d. It reports false only if all of d has passed
// and the word still holds old; a wake is never spent on such a call. Signals and
// steps of the wall clock do not change the time. If d <= 0 it only compares.
func WaitFor(addr *atomic.Uint32, old uint32, d time.Duration) bool {
	return private.wait(notNil("WaitFor", addr), old, waitq.For(d))
}

// Wake wakes n of those that wait on addr, or all if there are fewer. It may wake
// more when some sleep in the kernel and some park in Go. If n <= 0 it does nothing.
// It never waits, and does not read the word.
func Wake(addr *atomic.Uint32, n int) { private.wake(notNil("Wake", addr), n) }

// WakeAll wakes all that wait on addr.
func WakeAll(addr *atomic.Uint32) { private.wake(notNil("WakeAll", addr), math.MaxInt) }

// WaitShared is [Wait] for a word that other processes map too.
func WaitShared(addr *atomic.Uint32, old uint32) {
	shared.wait(notNil("WaitShared", addr), old, waitq.Limit{})
}

// WaitForShared is [WaitFor] for a word that other processes map too.
func WaitForShared(addr *atomic.Uint32, old uint32, d time.Duration) bool {
	return shared.wait(notNil("WaitForShared", addr), old, waitq.For(d))
}

// WakeShared is [Wake] for those in [WaitShared] and [WaitForShared], in any process.
func WakeShared(addr *atomic.Uint32, n int) { shared.wake(notNil("WakeShared", addr), n) }

// WakeAllShared is [WakeAll] for those in [WaitShared] and [WaitForShared], in any process.
func WakeAllShared(addr *atomic.Uint32) { shared.wake(notNil("WakeAllShared", addr), math.MaxInt) }

func notNil(call string, addr *atomic.Uint32) *atomic.Uint32 {
	if addr == nil {
		panic("futex: " + call + " called with a nil address")
	}
	return addr
}
