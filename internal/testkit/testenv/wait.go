package testenv

import (
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for something that must happen. It is far
// beyond what a loaded or emulated machine needs, so running out means a hang.
const Patience = time.Minute

// Eventually returns once happened reports true. After [Patience] it fails the
// test with every goroutine's stack; what describes the awaited state.
func Eventually(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for start, pause := time.Now(), time.Microsecond; !happened(); pause = min(2*pause, time.Millisecond) {
		if time.Since(start) > Patience {
			giveUp(tb, what)
		}
		time.Sleep(pause)
	}
}

// Receive returns the next value from c, or fails as [Eventually] does.
func Receive[T any](tb testing.TB, what string, c <-chan T) T {
	tb.Helper()
	timer := time.NewTimer(Patience)
	defer timer.Stop()
	var value T
	select {
	case value = <-c:
	case <-timer.C:
		giveUp(tb, what)
	}
	return value
}

// Go runs f on a new goroutine, and returns a channel that is closed when f ends.
func Go(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// Finishes runs f on a new goroutine and waits for it, or fails as [Eventually] does.
func Finishes(tb testing.TB, what string, f func()) {
	tb.Helper()
	Receive(tb, what, Go(f))
}

// Stacks returns the stacks of all goroutines, with blank lines between them.
func Stacks() string {
	var text strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&text, 2) // A Builder takes every write.
	return text.String()
}

// Threads returns the number of OS threads that the runtime has.
func Threads() int {
	n, _ := runtime.ThreadCreateProfile(nil)
	return n
}

func giveUp(tb testing.TB, what string) {
	tb.Helper()
	tb.Fatalf("waited %v for: %s\n\n%s", Patience, what, Stacks())
}
