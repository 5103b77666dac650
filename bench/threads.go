package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/thread"
)

func boundCallCases() []measure.Case {
	var cases []measure.Case
	for _, calls := range []boundCalls{{1, 0}, {8, 5 * µs}, {1, 200 * µs}} {
		cases = append(cases, measure.Case{
			Group: "bound-call", Name: fmt.Sprintf("%d callers, %v of work", calls.callers, calls.work), Procs: 2,
			Ours:  []measure.Contender{{Name: "Call", Run: calls.onThread}},
			Peers: []measure.Contender{{Name: "channel to a locked goroutine", Run: calls.onChannel}},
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
	return measure.Crowd{Size: b.callers}.Serve(d, func(uint64) { must(t.Call(context.Background(), job) == nil) })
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
	return measure.Crowd{Size: b.callers}.Run(d, func(m *measure.Member, n int) {
		for range n {
			requests <- request{job, replies[m.ID]}
			must(<-replies[m.ID] == nil)
		}
	})
}
