package futex

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
	"github.com/threadcritical/threadcritical/internal/wait/parking"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

const (
	// Go ends the process at 10,000 threads, and never frees an idle one.
	maxSleepers = 64

	// A Shared waiter that is parked in Go doubles its pause between these, so that
	// it is late by no more than it has waited, and an idle one costs little.
	shortestPoll = 100 * time.Microsecond
	longestPoll  = 100 * time.Millisecond
)

// A scope is the waiters of either the private or the Shared calls.
// Each system supplies its methods hasKernel, sleepInKernel and wakeInKernel.
type scope struct {
	crossProcess bool
	sleepers     atomic.Int32 // In the kernel. It may be too high, never too low.
}

var private, shared = scope{}, scope{crossProcess: true}

func (s *scope) wait(addr *atomic.Uint32, old uint32, limit waitq.Limit) bool {
	for poll := shortestPoll; addr.Load() == old; poll = min(2*poll, longestPoll) {
		left := limit.Clamp(kernel.LongestSleep)
		if left <= 0 {
			return false
		}
		var woken bool
		if s.admit() {
			woken = s.sleep(addr, old, left)
		} else {
			woken = s.park(addr, old, limit, poll)
		}
		if woken {
			break
		}
	}
	return true
}

// admit reports whether the caller may sleep in the kernel, and counts it if so.
// A sleeper there would stop a fake clock, such as a synctest bubble's.
func (s *scope) admit() bool {
	if !s.hasKernel() || sched.FakeTime || sched.InBubble() {
		return false
	}
	if s.sleepers.Add(1) > maxSleepers {
		s.sleepers.Add(-1)
		return false
	}
	return true
}

// Preconditions: admit has counted the caller.
func (s *scope) sleep(addr *atomic.Uint32, old uint32, limit time.Duration) bool {
	if thread := managed.Current(); thread != nil {
		thread.Block()
		defer thread.Unblock()
	}
	defer s.sleepers.Add(-1)
	return s.sleepInKernel(addr, old, limit)
}

func (s *scope) park(addr *atomic.Uint32, old uint32, limit waitq.Limit, poll time.Duration) bool {
	if s.crossProcess {
		limit = limit.Within(poll)
	}
	return parking.Wait(addr, old, &limit, (*waitq.Waiter).Sleep)
}

// wake gives n to each kind of waiter. Serving one kind first could starve the
// other, and Windows does not say how many it woke.
func (s *scope) wake(addr *atomic.Uint32, n int) {
	if n <= 0 {
		return
	}
	parking.Wake(addr, n)
	// A sleeper is counted before the kernel compares the word, which the caller has changed.
	if s.hasKernel() && (s.crossProcess || s.sleepers.Load() > 0) {
		s.wakeInKernel(addr, n)
	}
}
