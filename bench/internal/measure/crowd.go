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
	// Brief says that an operation is too short to read the clock around. Its
	// throughput and its waits are then measured in separate runs.
	Brief bool
	// Pinned locks each goroutine to a thread.
	Pinned bool
}

// Brief returns the value of [Crowd.Brief] for operations of about d.
func Brief(d time.Duration) bool { return d < 5*time.Microsecond }

// A Member is one goroutine of a crowd.
type Member struct {
	// ID counts the members from 0.
	ID int

	random     uint64
	timing     bool
	timed      sync.Locker
	waited     time.Duration
	shortWaits int
}

var epoch = time.Now()

// Lock takes l, and counts the time that takes as a wait.
func (m *Member) Lock(l sync.Locker) {
	if m.timing {
		m.timed = l
		l = (*stopwatch)(m)
	}
	l.Lock()
}

// A stopwatch stands in for the lock, so that [Member.Lock] has one call and inlines.
type stopwatch Member

func (s *stopwatch) Unlock() { s.timed.Unlock() }

func (s *stopwatch) Lock() {
	start := time.Since(epoch)
	s.timed.Lock()
	s.waited += time.Since(epoch) - start
}

// Random returns the member's next pseudo-random number. Its high bits are the best.
func (m *Member) Random() uint64 {
	m.random = m.random*6364136223846793005 + 1442695040888963407
	return m.random
}

// Run has each member call do, which does n operations, for d. Operations under way then
// are finished, and counted. An operation's wait is the time that it spends in
// [Member.Lock], or all of its time if it never calls that.
func (c Crowd) Run(d time.Duration, do func(m *Member, n int)) Sample {
	var (
		sample Sample
		waits  Waits
	)
	if !c.Brief || !profiling {
		// Every operation of the run is timed. One that was singled out would leave the
		// lock free for longer than the rest, and so lose it more often.
		sample = c.repeat(d, func(m *Member) int {
			m.timing, m.waited = true, 0
			if m.timed != nil {
				do(m, 1)
			} else {
				start := time.Since(epoch)
				if do(m, 1); m.timed == nil {
					m.waited = time.Since(epoch) - start
				}
			}
			m.record(&waits)
			return 1
		})
	}
	if c.Brief {
		sample = c.repeat(d, func(m *Member) int {
			do(m, batch)
			return batch
		})
	}
	return waits.Into(sample)
}

// Serve is Run for a function that handles one request, chosen by a random number.
func (c Crowd) Serve(d time.Duration, handle func(random uint64)) Sample {
	return c.Run(d, func(m *Member, n int) {
		for range n {
			handle(m.Random())
		}
	})
}

// A batch is short so that a large crowd ends soon after its time is up.
const batch = 32

// record keeps its own count of short waits for a while, to stay off the shared histogram.
func (m *Member) record(waits *Waits) {
	const keep = 32
	if m.waited >= time.Microsecond {
		waits.Add(m.waited, 1)
	} else if m.shortWaits++; m.shortWaits%keep == 0 {
		waits.Add(m.waited, keep)
	}
}

// repeat has each member call step, which returns the number of its operations, for d.
func (c Crowd) repeat(d time.Duration, step func(*Member) int) Sample {
	var (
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
				_ [72]byte
			})
			m := &padded.Member
			m.ID, m.random, m.shortWaits = id, uint64(id), id
			ready.Done()
			<-start
			n := 0
			for !stop.Load() {
				did := step(m)
				if n += did; (did == 1 || n%(8*batch) == 0) && time.Since(epoch) > end {
					stop.Store(true)
				}
			}
			ops.Add(int64(n))
		})
	}
	ready.Wait()
	return Timed(func() int {
		end = time.Since(epoch) + d
		close(start)
		done.Wait()
		return int(ops.Load())
	})
}
