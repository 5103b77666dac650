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

// A cell is goroutines that take one lock over and over.
type cell struct {
	procs, goroutines int
	inside, outside   time.Duration
	habit             habit
}

// A habit is what makes a cell awkward, if anything.
type habit struct {
	name   string
	holder func() // What else the holder does.
	pinned bool
	busy   int // Goroutines that compute and never touch the lock.
}

var (
	plain   = habit{}
	yields  = habit{name: ", holder yields", holder: runtime.Gosched}
	sleeps  = habit{name: ", holder sleeps", holder: func() { time.Sleep(20 * µs) }}
	callsOS = habit{name: ", holder makes a system call", holder: func() { os.Getppid() }}
	pinned  = habit{name: ", locked threads", pinned: true}
	busy    = habit{name: ", 4 busy goroutines", busy: 4}
)

func gridCases() []measure.Case {
	var cases []measure.Case
	add := func(group string, ours, peers []kind, cells ...cell) {
		for _, c := range cells {
			name := fmt.Sprintf("P=%d G=%d in=%v out=%v%s", c.procs, c.goroutines, c.inside, c.outside, c.habit.name)
			cases = append(cases, measure.Case{Group: group, Name: name, Procs: c.procs, Ours: c.load().on(ours...), Peers: c.load().on(peers...)})
		}
	}
	ours, std := []kind{mutex}, []kind{syncMutex}
	// Every size of crowd meets every shape, so that the mean favours none.
	for _, crowd := range [][2]int{{2, 2}, {2, 8}, {8, 64}, {8, 1000}, {2, 10000}} {
		p, g := crowd[0], crowd[1]
		add("short", ours, std, cell{p, g, 0, 0, plain}, cell{p, g, 50, 50, plain}, cell{p, g, 100, 0, plain})
	}
	add("context", []kind{mutexByContext}, []kind{channelByContext, semaphoreByContext},
		cell{2, 2, 100, 0, plain}, cell{2, 8, 50, 50, plain}, cell{2, 1000, 0, 0, plain})
	add("timeout", []kind{mutexByTimeout}, []kind{channelByTimeout}, cell{2, 8, 50, 50, plain})

	// The rest lean towards the cells in which our locks have been slower, or had the longer tail.
	add("long", ours, std,
		cell{2, 2, 50 * µs, 200 * µs, plain}, cell{2, 8, µs, 0, plain}, cell{2, 8, µs, µs, plain},
		cell{8, 8, 50 * µs, 0, plain}, cell{2, 1000, 5 * µs, 5 * µs, plain}, cell{8, 10000, 100, 2 * µs, plain})
	add("serial", ours, std, cell{1, 8, 50, 50, plain}, cell{1, 10000, 5 * µs, 5 * µs, plain})
	add("awkward", ours, std,
		cell{2, 200, 0, 0, yields}, cell{8, 8, 0, 0, yields}, cell{8, 200, 0, 0, sleeps}, cell{2, 8, 0, 0, callsOS},
		cell{2, 200, 5 * µs, 5 * µs, pinned})
	add("busy", ours, std, cell{2, 200, 50, 50, busy}, cell{2, 200, 5 * µs, 5 * µs, busy}, cell{1, 8, 5 * µs, 5 * µs, busy})
	add("reentrant", []kind{section, global}, std,
		cell{2, 2, 0, 0, plain}, cell{2, 8, 50, 50, plain}, cell{2, 200, 0, 0, yields},
		cell{8, 1000, µs, 20 * µs, plain}, cell{8, 10000, µs, 0, plain})
	return cases
}

func (c cell) load() load {
	inside, outside := measure.WorkOf(c.inside), measure.WorkOf(c.outside)
	crowd := measure.Crowd{Size: c.goroutines, Brief: c.habit.holder == nil && measure.Brief(c.inside+c.outside), Pinned: c.habit.pinned}
	return func(newLock func() sync.Locker, d time.Duration) measure.Sample {
		l, count := newLock(), alone[int]()
		defer keepBusy(c.habit.busy)()
		if c.habit.busy > 0 {
			d *= 4 // Each busy goroutine runs for 10 ms at a time.
		}
		return crowd.Run(d, func(m *measure.Member, n int) {
			for range n {
				m.Lock(l)
				*count++
				inside.Do()
				if c.habit.holder != nil {
					c.habit.holder()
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
