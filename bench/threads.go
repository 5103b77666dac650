package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/thread"
)

func threadCases() []measure.Case {
	var std sync.Mutex
	cases := []measure.Case{{
		Group: "thread", Name: "nothing pending",
		Ours: []measure.Entrant{measure.Loop("Safepoint", func(n int) {
			must(thread.Attach(func(self *thread.Thread) error {
				for range n {
					if err := self.Safepoint(); err != nil {
						return err
					}
				}
				return nil
			}, thread.Options{}) == nil)
		})},
		Peers: []measure.Entrant{measure.Loop("sync.Mutex", func(n int) {
			for range n {
				std.Lock()
				std.Unlock() //nolint:staticcheck // The empty section is what is timed.
			}
		})},
	}}
	for _, calls := range []boundCalls{{1, 0}, {8, 0}, {1, 5 * µs}, {8, 5 * µs}, {1, 200 * µs}} {
		cases = append(cases, measure.Case{
			Group: "thread", Name: fmt.Sprintf("%d callers, %v of work", calls.callers, calls.work), Procs: 2,
			Ours:  []measure.Entrant{{Name: "Call", Run: calls.onThread}},
			Peers: []measure.Entrant{{Name: "channel to a locked goroutine", Run: calls.onChannel}},
		})
	}
	return cases
}

type boundCalls struct {
	callers int
	work    time.Duration
}

func (b boundCalls) job() func() error {
	work := measure.WorkOf(b.work)
	return func() error { work.Do(); return nil }
}

func (b boundCalls) onThread(d time.Duration) measure.Sample {
	t, job := thread.New(nil, thread.Options{}), b.job()
	must(t.Start() == nil)
	defer t.Interrupt(nil)
	return measure.Crowd{Size: b.callers}.Run(d, func(*measure.Member) { must(t.Call(context.Background(), job) == nil) })
}

// onChannel is the usual way at its cheapest: no context, no recover, and reply channels reused.
func (b boundCalls) onChannel(d time.Duration) measure.Sample {
	type request struct {
		f     func() error
		reply chan error
	}
	requests, job, replies := make(chan request), b.job(), make([]chan error, b.callers)
	for i := range replies {
		replies[i] = make(chan error, 1)
	}
	defer close(requests)
	go func() {
		runtime.LockOSThread()
		for r := range requests {
			r.reply <- r.f()
		}
	}()
	return measure.Crowd{Size: b.callers}.Run(d, func(m *measure.Member) {
		requests <- request{job, replies[m.ID]}
		must(<-replies[m.ID] == nil)
	})
}
