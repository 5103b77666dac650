package stress_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

type counter interface{ add() }

type casCounter struct{ n atomic.Int32 }

func (c *casCounter) add() {
	for n := c.n.Load(); !c.n.CompareAndSwap(n, n+1); n = c.n.Load() {
		continue
	}
}

type lockedCounter struct {
	sync.Mutex
	n int
}

func (c *lockedCounter) add() {
	c.Lock()
	defer c.Unlock()
	c.n++
}

// A spinningCounter has no lock by that name, but waits for its turn all the same.
type spinningCounter struct {
	next, done atomic.Int32
	pause      func()
}

func (c *spinningCounter) add() {
	turn := c.next.Add(1) - 1
	for c.done.Load() != turn {
		c.pause()
	}
	c.done.Add(1)
}

type channelCounter chan struct{}

func (c channelCounter) add() {
	c <- struct{}{}
	<-c
}

// A reportingCounter has a goroutine of its own that waits all the time, and for nobody.
type reportingCounter struct {
	casCounter
	stop chan struct{}
}

func (c *reportingCounter) report() { <-c.stop }

func newReportingCounter(t testing.TB) counter {
	c := &reportingCounter{stop: make(chan struct{})}
	go c.report()
	t.Cleanup(func() { close(c.stop) })
	return c
}

// lockFreeBodies holds the ways in which people start and join goroutines.
var lockFreeBodies = map[string]func(func(testing.TB) counter) func(testing.TB){
	"in a helper": func(newCounter func(testing.TB) counter) func(testing.TB) {
		return func(t testing.TB) { addTwice(newCounter(t)) }
	},
	"with a gate and a joiner": func(newCounter func(testing.TB) counter) func(testing.TB) {
		return func(t testing.TB) {
			c := newCounter(t)
			var wg sync.WaitGroup
			start, done := make(chan struct{}), make(chan struct{})
			for range 2 {
				wg.Go(func() {
					<-start
					c.add()
				})
			}
			go func() {
				wg.Wait()
				close(done)
			}()
			c.add()
			close(start)
			<-done
		}
	},
}

func addTwice(c counter) {
	done := make(chan struct{}, 2)
	for range 2 {
		go func() {
			c.add()
			done <- struct{}{}
		}()
	}
	<-done
	<-done
}

type slowCounter struct{ casCounter }

func (c *slowCounter) add() {
	time.Sleep(3 * time.Millisecond)
	c.casCounter.add()
}

func TestLockFreeTellsWaitingFromNot(t *testing.T) {
	for name, c := range map[string]struct {
		new   func(testing.TB) counter
		waits string
	}{
		"compare and swap": {func(testing.TB) counter { return new(casCounter) }, ""},
		"slow":             {func(testing.TB) counter { return new(slowCounter) }, ""},
		"idle worker":      {newReportingCounter, ""},
		"mutex":            {func(testing.TB) counter { return new(lockedCounter) }, "waiting in sync.Mutex.Lock"},
		"channel":          {func(testing.TB) counter { return make(channelCounter, 1) }, "waiting in chan send"},
		"spin":             {func(testing.TB) counter { return &spinningCounter{pause: runtime.Gosched} }, "is running"},
		"poll":             {func(testing.TB) counter { return &spinningCounter{pause: func() { time.Sleep(time.Millisecond) }} }, "a goroutine is"},
	} {
		for shape, body := range lockFreeBodies {
			t.Run(name+" "+shape, func(t *testing.T) {
				t.Parallel()
				if c.waits == "" {
					passes(t, body(c.new), stress.LockFree(), stress.Duration(600*time.Millisecond), hastily)
				} else {
					fails(t, "^the body is not lock-free.*with 1 freeze.*"+c.waits, body(c.new), stress.LockFree(), stress.Duration(time.Minute), hastily)
				}
			})
		}
	}
}
