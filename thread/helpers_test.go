//go:build !wasm

package thread_test

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

var errStop = errors.New("stop")

// patient returns a context that ends only if the test hangs.
func patient(tb testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	tb.Cleanup(cancel)
	return ctx
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// start starts a thread that is interrupted and joined when the test ends.
// It skips the test if the system lacks one of the options.
func start(tb testing.TB, run func(*thread.Thread) error, options thread.Options) *thread.Thread {
	tb.Helper()
	th := thread.New(run, options)
	err := th.Start()
	if errors.Is(err, errors.ErrUnsupported) && !mustSupport(options) {
		tb.Skip(err)
	}
	require.NoError(tb, err)
	tb.Cleanup(func() {
		if !tb.Failed() {
			th.Interrupt(errStop)
			testenv.Receive(tb, th.String()+" finishes", th.Done())
		}
	})
	return th
}

func mustSupport(options thread.Options) bool {
	return runtime.GOOS == "windows" || runtime.GOOS == "linux" && (haveCgo || options.StackSize == 0)
}

func needOSThreads(tb testing.TB) {
	tb.Helper()
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" && runtime.GOOS != "darwin" {
		tb.Skipf("OS threads cannot be inspected on %s", runtime.GOOS)
	}
}

// onEachKindOfThread runs test with threads that Go creates, and with native ones.
func onEachKindOfThread(t *testing.T, test func(*testing.T, thread.Options)) {
	t.Run("go", func(t *testing.T) { test(t, thread.Options{}) })
	t.Run("native", func(t *testing.T) {
		if !haveCgo && runtime.GOOS != "windows" {
			t.Skip("a stack size needs cgo")
		}
		test(t, thread.Options{StackSize: 1 << 20})
	})
}

// stepper returns a thread's function that counts steps between safe points.
func stepper(steps *atomic.Int64) func(*thread.Thread) error {
	return func(self *thread.Thread) error {
		for {
			if err := self.Safepoint(); err != nil {
				return err
			}
			steps.Add(1)
			runtime.Gosched() // There may be more steppers than processors.
		}
	}
}

func awaitState(tb testing.TB, th *thread.Thread, state thread.State) {
	tb.Helper()
	testenv.Eventually(tb, th.String()+" is "+state.String(), func() bool { return th.State() == state })
}

func awaitStep(tb testing.TB, steps *atomic.Int64) {
	tb.Helper()
	before := steps.Load()
	testenv.Eventually(tb, "a step", func() bool { return steps.Load() > before })
}

// awaitHeld returns once th, which is suspended, is trying to go on and is being held.
func awaitHeld(tb testing.TB, th *thread.Thread) {
	tb.Helper()
	testenv.Eventually(tb, th.String()+" waits for Resume", func() bool { return thread.WaitsForResume(th) })
}

// panicOf returns the value with which f panics.
func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

var inLockedSelect = regexp.MustCompile(`\[select, (\d+ minutes, )?locked to thread`)

// sleepsIn reports whether some thread is asleep in a select under the named function.
func sleepsIn(function string) bool {
	for stack := range strings.SplitSeq(testenv.Stacks(), "\n\n") {
		if inLockedSelect.MatchString(stack) && strings.Contains(stack, function) {
			return true
		}
	}
	return false
}
