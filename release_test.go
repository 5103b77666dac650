//go:build amd64 && !race

package threadcritical

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
)

// The test plays an Unlock whose store lingers in the store buffer: the lock turns free two
// microseconds into the waiter's pause, and nobody is woken. Each wait is a first contention.
func TestWaiterNoticesAReleaseThatMissedItsRequest(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	lateRelease := func(t *testing.T, m *Mutex, wait func()) {
		HoldWatchdog(t)
		ReplaceBackEnd(t, func(*lockstate.Sleep, uint32, time.Duration) { select {} }, RealWake)
		var paused time.Duration
		backEnd.pause = func(d time.Duration) {
			if paused += d; paused >= 2*time.Microsecond {
				atomic.StoreUint32(&m.state.Held, lockstate.Free)
			}
		}
		m.Lock()
		testenv.Finishes(t, "the waiter", wait)
	}
	type side struct {
		m           *Mutex
		lock        func()
		lockFor     func(time.Duration) bool
		lockContext func(context.Context) error
		unlock      func()
	}
	of := func(m *Mutex) side { return side{m, m.Lock, m.TryLockFor, m.LockContext, m.Unlock} }
	rw := new(RWMutex)
	for name, s := range map[string]side{
		"Mutex":  of(new(Mutex)),
		"Global": of((*Mutex)(unsafe.Pointer(&lockstate.GlobalSection().Section.Lock))),
		"writer": {&rw.m, rw.Lock, rw.TryLockFor, rw.LockContext, rw.Unlock},
		"reader": {&rw.m, rw.RLock, rw.TryRLockFor, rw.RLockContext, rw.RUnlock},
	} {
		for call, take := range map[string]func(){
			"endless":     s.lock,
			"timed":       func() { s.lockFor(time.Hour) },
			"cancellable": func() { _ = s.lockContext(t.Context()) },
		} {
			t.Run(name+" "+call, func(t *testing.T) { lateRelease(t, s.m, func() { take(); s.unlock() }) })
		}
	}
}

// A suspendedThread is asked to stop as it goes to sleep, and stops until resumed is closed.
type suspendedThread struct{ resumed chan struct{} }

func (suspendedThread) Block()          {}
func (s suspendedThread) Unblock()      { <-s.resumed }
func (suspendedThread) Suspended() bool { return true }

func TestWaiterThatFindsTheLockFreeAndIsSuspendedPassesOnItsRequest(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	HoldWatchdog(t)
	var m Mutex
	visit := func() {
		m.Lock()
		defer m.Unlock()
	}
	m.Lock()
	parked := testenv.Go(visit)
	testenv.Eventually(t, "a parked waiter", func() bool { return strings.Contains(testenv.Stacks(), "SleepForLock") })

	// From here on, the parked waiter depends on the next one's request.
	atomic.StoreUint32(&m.state.Wanted, 0)
	ReplaceBackEnd(t, RealSleep, RealWake)
	backEnd.pause = func(time.Duration) { atomic.StoreUint32(&m.state.Held, lockstate.Free) }
	thread := suspendedThread{make(chan struct{})}
	managed.SetFinder(func() managed.Thread { return thread })
	defer managed.SetFinder(func() managed.Thread { return nil })
	suspended := testenv.Go(visit)
	testenv.Receive(t, "the parked waiter", parked)
	close(thread.resumed)
	testenv.Receive(t, "the resumed waiter", suspended)
}
