//go:build !wasm

package thread_test

import (
	"context"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

func TestSafepointInlines(t *testing.T) {
	if runtime.GOARCH == "386" || runtime.GOARCH == "arm" {
		t.Skipf("an atomic load is a function call on %s", runtime.GOARCH)
	}
	output, err := exec.Command(testenv.GoTool(t), "build", "-gcflags=-m=2", ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, regexp.MustCompile(`.*\(\*Thread\)\.Safepoint\b.*`).FindString(string(output)), "can inline")
}

// The loops count to b.N because the bookkeeping of b.Loop costs more than a safe point.

func BenchmarkSafepoint(b *testing.B) {
	b.Run("thread", func(b *testing.B) {
		require.NoError(b, thread.Attach(func(self *thread.Thread) error {
			b.ResetTimer()
			for range b.N {
				if err := self.Safepoint(); err != nil {
					return err
				}
			}
			return nil
		}, thread.Options{}))
	})
	b.Run("sync.Mutex", func(b *testing.B) {
		var mu sync.Mutex
		for range b.N {
			mu.Lock()
			mu.Unlock() //nolint:staticcheck // The empty section is what is timed.
		}
	})
}

func BenchmarkBlocking(b *testing.B) {
	require.NoError(b, thread.Attach(func(self *thread.Thread) error {
		b.ResetTimer()
		for range b.N {
			self.Blocking(func() {})
		}
		return nil
	}, thread.Options{}))
}

// A binder returns a function that makes bound calls, for one caller to use.
type binder func() func(func() error) error

func bindThread(b *testing.B) binder {
	th := start(b, nil, thread.Options{})
	return func() func(func() error) error {
		return func(f func() error) error { return th.Call(context.Background(), f) }
	}
}

// bindChannel is the usual way at its cheapest: no context, no recover, and reply channels reused.
func bindChannel(b *testing.B) binder {
	type request struct {
		f     func() error
		reply chan error
	}
	requests := make(chan request)
	b.Cleanup(func() { close(requests) })
	go func() {
		runtime.LockOSThread()
		for r := range requests {
			r.reply <- r.f()
		}
	}()
	return func() func(func() error) error {
		reply := make(chan error, 1)
		return func(f func() error) error {
			requests <- request{f, reply}
			return <-reply
		}
	}
}

func BenchmarkBoundCall(b *testing.B) {
	empty := func() error { return nil }
	long := func() error { // Longer than anybody spins.
		for began := time.Now(); time.Since(began) < 200*time.Microsecond; {
			continue
		}
		return nil
	}
	for _, load := range []struct {
		name    string
		callers int
		f       func() error
	}{{"alone", 1, empty}, {"8callers", 8, empty}, {"200us", 1, long}} {
		for _, way := range []struct {
			name string
			bind func(*testing.B) binder
		}{{"thread", bindThread}, {"channel", bindChannel}} {
			b.Run(load.name+"/"+way.name, func(b *testing.B) {
				bind := way.bind(b)
				b.ResetTimer()
				var wg sync.WaitGroup
				for first := range load.callers {
					wg.Go(func() {
						call := bind()
						for i := first; i < b.N; i += load.callers {
							if err := call(load.f); err != nil {
								b.Error(err)
							}
						}
					})
				}
				wg.Wait()
			})
		}
	}
}
