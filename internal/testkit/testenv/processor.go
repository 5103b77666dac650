package testenv

import (
	"runtime"
	"sync/atomic"
	"testing"
)

// GivesUpP fails the test unless sleep, which must return at once, gives its P to another goroutine.
//
// With one P, a caller that has given it up comes back behind the goroutine it has just started.
// Go looks at that queue out of turn once in 61 times, so a few rounds may go the other way.
func GivesUpP(tb testing.TB, sleep func()) {
	tb.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const rounds = 200
	kept := 0
	for range rounds {
		var ran atomic.Bool
		done := Go(func() { ran.Store(true) })
		sleep()
		if !ran.Load() {
			kept++
		}
		<-done
	}
	if kept > rounds/10 {
		tb.Errorf("the sleeper kept its P in %d of %d rounds", kept, rounds)
	}
}
