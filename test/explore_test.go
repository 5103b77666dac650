package test

import (
	"context"
	"errors"
	"flag"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/thread"
)

var exploreTime = flag.Duration("exploretime", 400*time.Millisecond, "how long to explore each body")

func explore(t *testing.T, bodies map[string]func(testing.TB)) {
	testenv.NeedSubprocess(t)
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) { stress.Explore(t, body, stress.Duration(*exploreTime), stress.AllowSkips()) })
	}
}

func concurrently(functions ...func()) {
	var wg sync.WaitGroup
	for _, f := range functions {
		wg.Go(f)
	}
	wg.Wait()
}

// A guarded is an RWMutex that checks who is inside it.
type guarded struct {
	threadcritical.RWMutex
	t                testing.TB
	readers, writers atomic.Int32
}

func (g *guarded) whileWriting() {
	if g.writers.Add(1) != 1 || g.readers.Load() != 0 {
		g.t.Error("a writer is not alone")
	}
	g.writers.Add(-1)
}

func (g *guarded) whileReading() {
	if g.readers.Add(1); g.writers.Load() != 0 {
		g.t.Error("a reader overlaps a writer")
	}
	g.readers.Add(-1)
}

func (g *guarded) write() {
	g.Lock()
	defer g.Unlock()
	g.whileWriting()
}

func (g *guarded) read() {
	g.RLock()
	defer g.RUnlock()
	g.whileReading()
}

func (g *guarded) checkFree() {
	if !g.TryLock() {
		g.t.Error("the lock is not free")
	}
}

func TestExploreRWMutex(t *testing.T) {
	explore(t, map[string]func(testing.TB){
		"readers and writers": func(t testing.TB) {
			g := guarded{t: t}
			concurrently(g.read, g.write, g.read, g.write)
			g.checkFree()
		},
		"downgrade": func(t testing.TB) {
			g := guarded{t: t}
			concurrently(g.read, g.write, func() {
				g.Lock()
				g.whileWriting()
				g.Downgrade()
				g.whileReading()
				g.RUnlock()
			})
			g.checkFree()
		},
		"a writer gives up": func(t testing.TB) {
			g := guarded{t: t}
			ctx, cancel := context.WithCancel(t.Context())
			g.RLock()
			concurrently(cancel, g.read, func() { assert.Error(t, g.LockContext(ctx)) })
			g.RUnlock()
			g.checkFree()
		},
		"cancelled at the release": func(t testing.TB) {
			g := guarded{t: t}
			ctx, cancel := context.WithCancel(t.Context())
			g.Lock()
			concurrently(cancel, g.Unlock, g.write, func() {
				if g.RLockContext(ctx) == nil {
					g.whileReading()
					g.RUnlock()
				}
			}, func() {
				if g.LockContext(ctx) == nil {
					g.whileWriting()
					g.Unlock()
				}
			})
			g.checkFree()
		},
	})
}

func TestExploreCond(t *testing.T) {
	// A consumer that is cancelled must not swallow the signal that the other one needs.
	cancelledWaiter := func(t testing.TB) {
		var mu threadcritical.Mutex
		changed, ready := threadcritical.NewCond(&mu), false
		ctx, cancel := context.WithCancel(t.Context())
		concurrently(func() {
			mu.Lock()
			defer mu.Unlock()
			for !ready {
				changed.Wait()
			}
		}, func() {
			mu.Lock()
			defer mu.Unlock()
			if !ready && changed.WaitContext(ctx) == nil {
				changed.Signal()
			}
		}, cancel, func() {
			mu.Lock()
			ready = true
			mu.Unlock()
			changed.Signal()
		})
	}
	broadcast := func(testing.TB) {
		var mu threadcritical.Mutex
		changed, ready := threadcritical.NewCond(&mu), false
		wait := func() {
			mu.Lock()
			defer mu.Unlock()
			for !ready {
				changed.Wait()
			}
		}
		concurrently(func() {
			mu.Lock()
			ready = true
			mu.Unlock()
			changed.Broadcast()
		}, wait, wait)
	}
	explore(t, map[string]func(testing.TB){"cancelled waiter": cancelledWaiter, "broadcast": broadcast})
}

func TestExploreEvents(t *testing.T) {
	explore(t, map[string]func(testing.TB){
		"a set is taken once or stays": func(t testing.TB) {
			var e event.Auto
			var taken atomic.Int32
			ctx, cancel := context.WithCancel(t.Context())
			wait := func() {
				if e.WaitContext(ctx) == nil {
					taken.Add(1)
				}
			}
			concurrently(e.Set, cancel, wait, wait)
			if e.TryWait() {
				taken.Add(1)
			}
			assert.EqualValues(t, 1, taken.Load())
		},
		"WaitAny takes one of two": func(t testing.TB) {
			var events [2]event.Auto
			var first int
			concurrently(events[0].Set, events[1].Set, func() { first, _ = event.WaitAny(t.Context(), &events[0], &events[1]) })
			assert.False(t, events[first].TryWait())
			assert.True(t, events[1-first].TryWait())
		},
		"manual": func(testing.TB) {
			var e event.Manual
			concurrently(func() {
				e.Set()
				e.Reset()
				e.Set()
			}, e.Wait, func() { <-e.Done() })
		},
	})
}

func TestExploreThread(t *testing.T) {
	stop := errors.New("stop")
	explore(t, map[string]func(testing.TB){
		"a suspended thread stands still": func(t testing.TB) {
			var steps atomic.Int32
			worker := thread.New(func(self *thread.Thread) error {
				for {
					if err := self.Safepoint(); err != nil {
						return err
					}
					self.Blocking(func() {})
					steps.Add(1)
				}
			}, thread.Options{})
			require.NoError(t, worker.Start())
			suspend := func() {
				if assert.NoError(t, worker.Suspend(t.Context())) {
					before := steps.Load()
					assert.Equal(t, before, steps.Load())
					assert.NoError(t, worker.Resume())
				}
			}
			concurrently(suspend, suspend)
			worker.Interrupt(stop)
			assert.ErrorIs(t, worker.Join(t.Context()), stop)
		},
		"a call runs if and only if it succeeds": func(t testing.TB) {
			ctx, cancel := context.WithCancel(t.Context())
			server := thread.New(func(self *thread.Thread) error { return self.Serve(ctx) }, thread.Options{})
			require.NoError(t, server.Start())
			call := func() {
				ran := false
				err := server.Call(t.Context(), func() error { ran = true; return nil })
				assert.Equal(t, err == nil, ran, "%v", err)
			}
			concurrently(cancel, call, call)
			<-server.Done()
		},
	})
}
