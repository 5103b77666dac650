package locktest

import (
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// AwaitNoWatchdog returns once the watchdog has ended.
func AwaitNoWatchdog(tb testing.TB) {
	tb.Helper()
	testenv.Eventually(tb, "the watchdog to end", func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(goroutine.Stacks())), func(stack string) bool {
			return strings.Contains(stack, "threadcritical.runWatchdog")
		})
	})
}

// Bubble is [synctest.Test] with a limit in real time, since a goroutine that
// hangs in Lock stops the bubble's clock.
func Bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	name := t.Name()
	defer time.AfterFunc(testenv.Patience, func() { panic(name + " hangs in its bubble\n\n" + testenv.Stacks()) }).Stop()
	synctest.Test(t, test)
}

var asleep = regexp.MustCompile(`^goroutine .*\[(sync\.|chan receive|select|syscall)`)

// GoAsleep is [testenv.Go], but returns only once the goroutine is parked or in a system call.
func GoAsleep(tb testing.TB, f func()) <-chan struct{} {
	tb.Helper()
	id := make(chan int64, 1)
	done := testenv.Go(func() {
		id <- goroutine.ID()
		f()
	})
	sleeper := <-id
	testenv.Eventually(tb, "the goroutine to fall asleep", func() bool { return asleep.MatchString(goroutine.Stacks()[sleeper]) })
	return done
}

// Ended reports whether done is closed.
func Ended(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Work keeps the processor busy for d of real time.
func Work(d time.Duration) {
	for end := sched.Now() + d; sched.Now() < end; {
	}
}

// LiveHeap returns the bytes on the heap that are still reachable.
func LiveHeap() int64 {
	runtime.GC()
	runtime.GC() // A sync.Pool lets go only at the second collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// PanicOf calls f, and returns the message with which it panics, or "".
func PanicOf(f func()) (message string) {
	defer func() {
		if value := recover(); value != nil {
			message = fmt.Sprint(value)
		}
	}()
	f()
	return ""
}
