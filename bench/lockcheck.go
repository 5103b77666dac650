package main

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/sasha-s/go-deadlock"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// lockcheckCases set the checking build beside go-deadlock, with its default options.
func lockcheckCases(shortLived int) []measure.Case {
	theirs := kind{"go-deadlock", func() sync.Locker { return alone[deadlock.Mutex]() }}
	var cases []measure.Case
	for _, depth := range []int{1, 3} {
		cases = append(cases, measure.Case{
			Group: "lockcheck", Name: fmt.Sprintf("Lock, %d deep", depth),
			Ours: nested(depth).on(mutex, section), Peers: nested(depth).on(theirs),
		})
	}
	return append(cases, measure.Case{
		Group: "lockcheck-memory", Name: fmt.Sprintf("%d short-lived locks", shortLived),
		Ours: churn(shortLived).on(mutex), Peers: churn(shortLived).on(theirs),
	})
}

// nested takes depth locks, one inside another. Beside the checks, calls through an interface cost nothing.
func nested(depth int) load {
	return func(newLock func() sync.Locker, d time.Duration) measure.Sample {
		locks := make([]sync.Locker, depth)
		for i := range locks {
			locks[i] = newLock()
		}
		return measure.Loop("", func(n int) {
			for range n {
				for _, l := range locks {
					l.Lock()
				}
				for i := range locks {
					locks[depth-1-i].Unlock()
				}
			}
		}).Run(d)
	}
}

// churn takes each of n new locks once, inside one that outlives them, so that
// each has a place in the lock order. It measures the memory that they leave behind.
func churn(n int) load {
	return func(newLock func() sync.Locker, _ time.Duration) measure.Sample {
		outer, before := newLock(), liveHeap()
		sample := measure.Timed(func() int {
			for range n {
				inner := newLock()
				outer.Lock()
				inner.Lock()
				inner.Unlock() //nolint:staticcheck // The empty section is what is timed.
				outer.Unlock()
			}
			return n
		})
		sample.Kept = max(liveHeap()-before, 1) // 0 would mean not measured.
		runtime.KeepAlive(outer)
		return sample
	}
}

// liveHeap collects until that frees no more, since cleanups run after a collection and leave garbage for the next.
func liveHeap() float64 {
	for last := math.Inf(1); ; time.Sleep(10 * time.Millisecond) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		live := float64(stats.HeapAlloc)
		if live >= last {
			return live
		}
		last = live
	}
}
