package threadcritical

import (
	"math"
	"sync"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The two sides of the sleep/wake contract.
type (
	SleepFunc = func(s *lockstate.Sleep, seen uint32, limit time.Duration)
	WakeFunc  = func(s *lockstate.Sleep)
)

// RealSleep and RealWake are the back end's own.
var (
	RealSleep SleepFunc = osSleep
	RealWake  WakeFunc  = osWake
)

// ReplaceBackEnd makes the global section sleep and wake through the given functions until the test ends.
func ReplaceBackEnd(tb testing.TB, sleep SleepFunc, wake WakeFunc) {
	before := backEnd
	backEnd.sleep, backEnd.wake = sleep, wake
	tb.Cleanup(func() { backEnd = before })
}

// SpreadOut gives rw a table, as colliding readers would. The caller must be a reader.
func SpreadOut(rw *RWMutex) { rw.spreadOut() }

// TableSlots returns the size of rw's table, or 0 if it has none.
func TableSlots(rw *RWMutex) int {
	if t := rw.table.Load(); t != nil {
		return len(t.slots)
	}
	return 0
}

// WatchdogIsAskedAbout reports whether a request to the watchdog, which must be held, is for m.
func WatchdogIsAskedAbout(m *Mutex) bool {
	for request := watchdog.requests.Load(); request != nil; request = request.next.Load() {
		if request.room == m.state.Room() {
			return true
		}
	}
	return false
}

// HoldWatchdog keeps the watchdog from its work, and so from hiding a lost wake,
// until release is called or the test ends.
func HoldWatchdog(tb testing.TB) (release func()) {
	tb.Helper()
	testenv.Eventually(tb, "the watchdog to end", func() bool { return watchdog.running.CompareAndSwap(false, true) })
	release = sync.OnceFunc(func() {
		watchdog.running.Store(false)
		go runWatchdog()
	})
	tb.Cleanup(release)
	return release
}

// KeepOthersOutOfTheOS sends every further waiter of the global section to park, until the test ends.
func KeepOthersOutOfTheOS(tb testing.TB) {
	sleeperDue.Store(math.MaxInt64)
	tb.Cleanup(func() { sleeperDue.Store(0) })
}
