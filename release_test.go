//go:build amd64 && !race

package threadcritical_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The test plays an Unlock whose store lingers in the store buffer: it frees the lock a
// microsecond after the request appears, and wakes nobody. A busy machine can stretch that
// microsecond in any one trial, so it looks for a run of trials that no luck would give.
func TestWaiterNoticesAReleaseThatMissedItsRequest(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two processors")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	trials := func(t *testing.T, newLock func() locktest.Lock, take func(locktest.Lock)) {
		threadcritical.HoldWatchdog(t)
		threadcritical.ReplaceBackEnd(t, func(s *lockstate.Sleep, seen uint32, _ time.Duration) {
			threadcritical.RealSleep(s, seen, testenv.Patience)
		}, threadcritical.RealWake)
		const inARow = 10
		noticed := 0
		testenv.Eventually(t, "waiters that need no wake", func() bool {
			l := newLock() // Each trial is a first contention.
			state := locktest.State(l)
			atomic.StoreUint32(&state.Held, lockstate.Locked)
			done := testenv.Go(func() { locktest.Visit(l, take) })
			for atomic.LoadUint32(&state.Wanted) == 0 {
			}
			locktest.Work(time.Microsecond)
			atomic.StoreUint32(&state.Held, lockstate.Free)
			select {
			case <-done:
				noticed++
			case <-time.After(5 * time.Millisecond):
				noticed = 0
				rescuer := (*threadcritical.Mutex)(unsafe.Pointer(state))
				rescuer.Lock()
				rescuer.Unlock()
				<-done
			}
			return noticed == inARow
		})
	}
	reader := locktest.Kind{Name: "reader", New: func() locktest.Lock { return locktest.ReadSide(new(threadcritical.RWMutex)) }}
	for _, kind := range append(locktest.Kinds(), reader) {
		for _, call := range locktest.Waits() {
			t.Run(kind.Name+"."+call.Name, func(t *testing.T) { trials(t, kind.New, call.Take) })
		}
	}
}
