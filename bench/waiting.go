package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// starvationCases time a visitor to a lock that another goroutine retakes at once.
func starvationCases() []measure.Case {
	var cases []measure.Case
	for _, procs := range []int{1, 2} {
		for _, hold := range []time.Duration{µs, 10 * µs, 100 * µs, 2000 * µs} {
			name := fmt.Sprintf("P=%d behind holds of %v", procs, hold)
			cases = append(cases, behindRelocker(hold).against("starvation", name, procs, mutex, section, global))
		}
	}
	return cases
}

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
		return measure.Crowd{Size: 1}.Run(4*d, func(m *measure.Member) {
			time.Sleep(100 * µs)
			m.Lock(l)
			l.Unlock()
		})
	}
}

// scalingCases pile waiters up behind a holder, and let them through.
func scalingCases() []measure.Case {
	var cases []measure.Case
	for _, n := range []int{1000, 10000, 100000} {
		cases = append(cases, pileUp(n).against("scaling", fmt.Sprintf("%d waiters", n), 2, mutex, section, global))
	}
	return cases
}

func pileUp(n int) load {
	return func(newLock func() sync.Locker, _ time.Duration) measure.Sample {
		l := newLock()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		sample := measure.Timed(func() int {
			var arrived, done sync.WaitGroup
			arrived.Add(n)
			l.Lock()
			for range n {
				done.Go(func() { arrived.Done(); l.Lock(); defer l.Unlock() })
			}
			arrived.Wait()
			l.Unlock()
			done.Wait()
			return n
		})
		runtime.ReadMemStats(&after)
		sample.Bytes = float64(after.TotalAlloc-before.TotalAlloc) / float64(n)
		return sample
	}
}
