package measure

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Crowd is goroutines that repeat one operation until time is up.
type Crowd struct {
	Size int
	// TimeEvery is how many operations there are to each whose wait is timed.
	// Reading the clock for all would swamp a short one.
	TimeEvery int
	// Pinned locks each goroutine to a thread.
	Pinned bool
}

// TimeEvery returns a value for [Crowd.TimeEvery] that suits operations of about d.
func TimeEvery(d time.Duration) int {
	if d < 5*time.Microsecond {
		return 251
	}
	return 1
}

// A Member is one goroutine of a crowd.
type Member struct {
	// ID counts the members from 0.
	ID int
	// Random is a new pseudo-random number for each operation.
	Random uint64

	timing bool
	waited time.Duration
}

var epoch = time.Now()

// Lock takes l, and counts the time that takes as a wait.
func (m *Member) Lock(l sync.Locker) {
	if !m.timing {
		l.Lock()
		return
	}
	start := time.Since(epoch)
	l.Lock()
	m.waited += time.Since(epoch) - start
}

// Run repeats op for d. Operations under way then are finished, and counted.
func (c Crowd) Run(d time.Duration, op func(*Member)) Sample {
	var (
		waits       Waits
		ops         atomic.Int64
		ready, done sync.WaitGroup
		end         time.Duration
		stop        struct {
			_ [64]byte // Every operation reads it, so it shares no cache line.
			atomic.Bool
			_ [64]byte
		}
	)
	start := make(chan struct{})
	ready.Add(c.Size)
	for id := range c.Size {
		done.Go(func() {
			if c.Pinned {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			padded := new(struct {
				Member
				_ [96]byte
			})
			m := &padded.Member
			m.ID, m.Random = id, uint64(id)
			ready.Done()
			<-start
			n := 0
			for untilTimed := id % c.TimeEvery; !stop.Load(); n++ {
				m.Random = m.Random*6364136223846793005 + 1442695040888963407
				m.timing = untilTimed == 0
				op(m)
				if untilTimed--; m.timing {
					if m.waited > 0 {
						waits.Add(m.waited)
					}
					m.waited, untilTimed = 0, c.TimeEvery-1
					if time.Since(epoch) > end {
						stop.Store(true)
					}
				}
			}
			ops.Add(int64(n))
		})
	}
	ready.Wait()
	return waits.Into(Timed(func() int {
		end = time.Since(epoch) + d
		close(start)
		done.Wait()
		return int(ops.Load())
	}))
}
