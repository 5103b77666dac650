package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

const µs = time.Microsecond

var gridProcs = []int{1, 2, 8}

// A cell is goroutines that take one lock over and over.
type cell struct {
	goroutines      int
	inside, outside time.Duration
	holder          func() // What else the holder does, if anything.
	pinned          bool
	busy            int // Goroutines that compute and never touch the lock.
}

func (c cell) name(procs int) string {
	return fmt.Sprintf("P=%d G=%d in=%v out=%v", procs, c.goroutines, c.inside, c.outside)
}

func (c cell) load() load {
	inside, outside := measure.WorkOf(c.inside), measure.WorkOf(c.outside)
	crowd := measure.Crowd{Size: c.goroutines, Brief: c.holder == nil && measure.Brief(c.inside+c.outside), Pinned: c.pinned}
	return func(newLock func() sync.Locker, d time.Duration) measure.Sample {
		l, count := newLock(), alone[int]()
		defer keepBusy(c.busy)()
		if c.busy > 0 {
			d *= 5 // Each busy goroutine runs for 10 ms at a time.
		}
		return crowd.RunBatches(d, func(m *measure.Member, n int) {
			for range n {
				m.Lock(l)
				*count++
				inside.Do()
				if c.holder != nil {
					c.holder()
				}
				l.Unlock()
				outside.Do()
			}
		})
	}
}

// keepBusy starts n goroutines that compute until stop is called.
func keepBusy(n int) (stop func()) {
	stopped := alone[atomic.Bool]()
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			for work := measure.WorkOf(10 * µs); !stopped.Load(); {
				work.Do()
			}
		})
	}
	return func() { stopped.Store(true); wg.Wait() }
}

var (
	shortShapes = []cell{{}, {inside: 50, outside: 50}, {inside: 100}}
	longShapes  = []cell{
		{inside: 100, outside: 2 * µs}, {inside: µs}, {inside: µs, outside: µs}, {inside: µs, outside: 20 * µs},
		{inside: 5 * µs, outside: 5 * µs}, {inside: 20 * µs, outside: 20 * µs}, {inside: 50 * µs}, {inside: 50 * µs, outside: 200 * µs},
	}
)

func gridCases() []measure.Case {
	var cases []measure.Case
	for _, procs := range gridProcs {
		for _, goroutines := range []int{1, 2, 8, 64, 1000, 10000} {
			for _, c := range shortShapes {
				c.goroutines = goroutines
				group := "short"
				if procs == 1 || goroutines == 1 {
					group = "short-serial" // Nothing runs in parallel, so there is next to no contention.
				}
				cases = append(cases, c.load().against(group, c.name(procs), procs, mutex, section, global))
			}
			for _, c := range longShapes {
				c.goroutines = goroutines
				cases = append(cases, c.load().against("long", c.name(procs), procs, mutex, section, global))
			}
		}
	}
	return cases
}

func awkwardCases() []measure.Case {
	habits := []struct {
		name string
		cell
	}{
		{"holder yields", cell{holder: runtime.Gosched}},
		{"holder sleeps", cell{holder: func() { time.Sleep(20 * µs) }}},
		{"holder makes a system call", cell{holder: func() { os.Getppid() }}},
		{"locked threads", cell{inside: 50, outside: 50, pinned: true}},
		{"locked threads", cell{inside: 5 * µs, outside: 5 * µs, pinned: true}},
		{"4 busy goroutines", cell{inside: 50, outside: 50, busy: 4}},
		{"4 busy goroutines", cell{inside: 5 * µs, outside: 5 * µs, busy: 4}},
	}
	var cases []measure.Case
	for _, habit := range habits {
		for _, procs := range gridProcs {
			for _, goroutines := range []int{8, 200} {
				c := habit.cell
				c.goroutines = goroutines
				cases = append(cases, c.load().against("awkward", c.name(procs)+", "+habit.name, procs, mutex, section, global))
			}
		}
	}
	return cases
}

// limitedCases are the contended calls that can give up.
func limitedCases() []measure.Case {
	var cases []measure.Case
	for _, goroutines := range []int{2, 8, 1000} {
		for _, c := range shortShapes {
			c.goroutines = goroutines
			l := c.load()
			cases = append(cases,
				measure.Case{Group: "context", Name: c.name(2), Procs: 2, Ours: l.on(mutexByContext, sectionByContext), Peers: l.on(channelByContext, semaphoreByContext)},
				measure.Case{Group: "timeout", Name: c.name(2), Procs: 2, Ours: l.on(mutexByTimeout), Peers: l.on(channelByTimeout)})
		}
	}
	return cases
}
