package locktest

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// SpentTimeouts returns timeouts that leave no time to wait.
func SpentTimeouts() []time.Duration { return []time.Duration{0, -1, -time.Hour, math.MinInt64} }

// HugeTimeouts returns timeouts that overflow a deadline, or 32 bits of milliseconds or seconds.
func HugeTimeouts() []time.Duration {
	return []time.Duration{math.MaxInt64, 1 << 31 * time.Millisecond, 1 << 32 * time.Millisecond, 1 << 31 * time.Second, 1 << 32 * time.Second}
}

// Cancelled returns a context that is already done.
func Cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// Within calls wait with a context that ends after d, and reports whether it returned nil.
func Within(d time.Duration, wait func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	err := wait(ctx)
	if err != nil && !errors.Is(err, ctx.Err()) {
		panic("a wait failed with an error that is not its context's: " + err.Error())
	}
	return err == nil
}

// A Futile is a timed wait, on one of the primitives, that nothing will end early.
type Futile struct {
	Name string
	// New returns the wait, which reports whether it succeeded.
	New func(testing.TB) func(time.Duration) bool
}

// Futiles returns a [Futile] for every timed or cancellable call of every primitive.
func Futiles() []Futile {
	var all []Futile
	add := func(name string, build func(testing.TB) (func(time.Duration) bool, func(context.Context) error)) {
		all = append(all, Futile{name + " with a timeout", func(tb testing.TB) func(time.Duration) bool {
			timed, _ := build(tb)
			return timed
		}}, Futile{name + " with a context", func(tb testing.TB) func(time.Duration) bool {
			_, cancellable := build(tb)
			return func(d time.Duration) bool { return Within(d, cancellable) }
		}})
	}
	for _, kind := range Kinds() {
		add(kind.Name, func(tb testing.TB) (func(time.Duration) bool, func(context.Context) error) {
			l := kind.New()
			Hold(tb, l)
			return l.TryLockFor, l.LockContext
		})
	}
	add("RWMutex reader", func(tb testing.TB) (func(time.Duration) bool, func(context.Context) error) {
		rw := new(threadcritical.RWMutex)
		Hold(tb, rw)
		return rw.TryRLockFor, rw.RLockContext
	})
	add("RWMutex writer behind a reader", func(testing.TB) (func(time.Duration) bool, func(context.Context) error) {
		rw := new(threadcritical.RWMutex)
		rw.RLock()
		return rw.TryLockFor, rw.LockContext
	})
	add("Cond", func(testing.TB) (func(time.Duration) bool, func(context.Context) error) {
		c := threadcritical.NewCond(new(threadcritical.Mutex))
		c.L.Lock()
		return c.WaitFor, c.WaitContext
	})
	add("Auto", func(testing.TB) (func(time.Duration) bool, func(context.Context) error) {
		e := new(event.Auto)
		return e.WaitFor, e.WaitContext
	})
	add("Manual", func(testing.TB) (func(time.Duration) bool, func(context.Context) error) {
		e := new(event.Manual)
		return e.WaitFor, e.WaitContext
	})
	return all
}

// EachFutile runs test on every one of [Futiles].
func EachFutile(t *testing.T, test func(*testing.T, Futile)) {
	t.Helper()
	for _, futile := range Futiles() {
		t.Run(futile.Name, func(t *testing.T) { test(t, futile) })
	}
}

// RequireRunsOut fails the test unless wait gives up, and no sooner than d.
func RequireRunsOut(t *testing.T, wait func(time.Duration) bool, d time.Duration) {
	t.Helper()
	testenv.Finishes(t, "the wait to run out", func() {
		start := time.Now()
		assert.False(t, wait(d))
		assert.GreaterOrEqual(t, time.Since(start), d)
	})
}

// RequireWaitsForUnlock fails the test unless take sleeps while l is held, and then gets it.
func RequireWaitsForUnlock(t *testing.T, l Lock, take func() bool) {
	t.Helper()
	release := Hold(t, l)
	done := testenv.Go(func() {
		if assert.True(t, take()) {
			l.Unlock()
		}
	})
	AwaitWaiters(t, l, 1)
	release()
	testenv.Receive(t, "the waiter", done)
}

// A CondWait is one way to wait on a Cond, with a limit that does not run out.
type CondWait func(*threadcritical.Cond) (woken bool)

// CondWaits returns every [CondWait] by name.
func CondWaits() map[string]CondWait {
	return map[string]CondWait{
		"Wait":    func(c *threadcritical.Cond) bool { c.Wait(); return true },
		"WaitFor": func(c *threadcritical.Cond) bool { return c.WaitFor(math.MaxInt64) },
		"WaitContext": func(c *threadcritical.Cond) bool {
			return Within(time.Hour, c.WaitContext)
		},
	}
}
