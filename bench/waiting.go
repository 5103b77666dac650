package main

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

func waitingCases() []measure.Case {
	return []measure.Case{
		behindRelocker(µs).against("relocker", "P=2 holds of 1µs", 2, mutex),
		behindRelocker(100*µs).against("relocker", "P=2 holds of 100µs", 2, mutex),
		behindRelocker(10*µs).against("relocker", "P=1 holds of 10µs", 1, mutex),
		lateRelease(false).against("late-release", "one lock", 2, mutex, section),
		lateRelease(true).against("late-release", "first contention", 2, mutex, section),
		pileUp(1000).against("pile-up", "1000 waiters", 2, mutex, global),
		pileUp(10000).against("pile-up", "10000 waiters", 2, mutex, global),
		pileUp(100000).against("pile-up", "100000 waiters", 2, mutex),
	}
}

// behindRelocker times a visitor to a lock that another goroutine retakes at once.
func behindRelocker(hold time.Duration) load {
	return func(newLock func() sync.Locker, d time.Duration) measure.Sample {
		l, stop := newLock(), alone[atomic.Bool]()
		var relocker sync.WaitGroup
		relocker.Go(func() {
			for work := measure.WorkOf(hold); !stop.Load(); l.Unlock() {
				l.Lock()
				work.Do()
			}
		})
		defer relocker.Wait()
		defer stop.Store(true)
		// A visit takes a millisecond or more, and a percentile needs many.
		return measure.Crowd{Size: 1}.Run(3*d, func(m *measure.Member, n int) {
			for range n {
				time.Sleep(100 * µs)
				m.Lock(l)
				l.Unlock()
			}
		})
	}
}

// lateRelease has two threads, on a core each, go for a lock at the same moment. The holder's
// last stores miss the cache, so an Unlock without a fence takes effect late, and can overlook
// a waiter that has just gone to sleep. If fresh is set, each meeting is at a new lock.
func lateRelease(fresh bool) load {
	return func(newLock func() sync.Locker, d time.Duration) measure.Sample {
		var (
			uncached = slices.Repeat([]byte{1}, 256<<20)
			l        = newLock()
			locks    = [2]sync.Locker{l, l} // For even and odd meetings.
			arrivals = alone[atomic.Int64]()
			stop     = alone[atomic.Bool]()
			waits    measure.Waits
		)
		attend := func(core int) {
			pinTo(core)
			for meeting, end := int64(1), time.Now().Add(d); !stop.Load(); meeting++ {
				if fresh && core == 0 {
					locks[meeting%2] = newLock()
				}
				hold, size := rand.N(8*µs), len(uncached)
				targets := [...]int{rand.N(size), rand.N(size), rand.N(size), rand.N(size)}
				for arrivals.Add(1); arrivals.Load() < 2*meeting; {
					if stop.Load() {
						return
					}
				}
				l, asked := locks[meeting%2], time.Now()
				l.Lock()
				got := time.Now()
				for time.Since(got) < hold {
				}
				for _, i := range targets {
					uncached[i] = 0
				}
				l.Unlock()
				if waits.Add(got.Sub(asked), 1); got.After(end) {
					stop.Store(true)
				}
			}
		}
		return waits.Into(measure.Timed(func() int {
			var threads sync.WaitGroup
			threads.Go(func() { attend(0) })
			threads.Go(func() { attend(1) })
			threads.Wait()
			return int(arrivals.Load())
		}))
	}
}

// pileUp queues n goroutines behind a holder, and lets them through.
func pileUp(n int) load {
	return func(newLock func() sync.Locker, d time.Duration) measure.Sample {
		return pileUpBehind(n, d, func() (holder, waiter sync.Locker) {
			l := newLock()
			return l, l
		})
	}
}

func pileUpBehind(n int, d time.Duration, newLock func() (holder, waiter sync.Locker)) measure.Sample {
	return measure.Timed(func() (served int) {
		for start := time.Now(); served == 0 || time.Since(start) < d; served += n {
			holder, waiter := newLock()
			var arrived, done sync.WaitGroup
			arrived.Add(n)
			holder.Lock()
			for range n {
				done.Go(func() { arrived.Done(); waiter.Lock(); defer waiter.Unlock() })
			}
			arrived.Wait()
			holder.Unlock()
			done.Wait()
		}
		return served
	})
}
