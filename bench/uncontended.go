package main

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
)

// uncontendedCases spell out each loop, because a call through an interface or a
// type parameter would not be inlined as it is in a user's code.
//
//nolint:staticcheck // The empty sections are what is timed.
func uncontendedCases() []measure.Case {
	m, s := alone[threadcritical.Mutex](), alone[critical.Section]()
	std, re := alone[sync.Mutex](), alone[goidMutex]()
	sem, ch, other := semaphore.NewWeighted(1), make(chanLock, 1), make(chanLock, 1)
	auto, manual := alone[event.Auto](), alone[event.Manual]()
	cond, stdCond := threadcritical.NewCond(m), sync.NewCond(std)
	nothing, background := func() {}, context.Background()
	chanContext := measure.Loop("channel", func(n int) {
		for range n {
			must(ch.LockContext(live) == nil)
			ch.Unlock()
		}
	})

	var cases []measure.Case
	// add takes our entrants first, and then the peers.
	add := func(name string, ours int, entrants ...measure.Entrant) {
		cases = append(cases, measure.Case{Group: "uncontended", Name: name, Ours: entrants[:ours], Peers: entrants[ours:]})
	}
	add("Lock", 1,
		measure.Loop("Mutex", func(n int) {
			for range n {
				m.Lock()
				m.Unlock()
			}
		}),
		measure.Loop("sync.Mutex", func(n int) {
			for range n {
				std.Lock()
				std.Unlock()
			}
		}),
	)
	add("Lock, reentrant", 2,
		measure.Loop("Section", func(n int) {
			for range n {
				s.Lock()
				s.Unlock()
			}
		}),
		measure.Loop("global section", func(n int) {
			for range n {
				critical.Enter()
				critical.Leave()
			}
		}),
		measure.Loop("goid over sync.Mutex", func(n int) {
			for range n {
				re.Lock()
				re.Unlock()
			}
		}),
	)
	add("Lock, two deep", 1,
		measure.Loop("Section", func(n int) {
			for range n {
				s.Lock()
				s.Lock()
				s.Unlock()
				s.Unlock()
			}
		}),
		measure.Loop("goid over sync.Mutex", func(n int) {
			for range n {
				re.Lock()
				re.Lock()
				re.Unlock()
				re.Unlock()
			}
		}),
	)
	add("Do", 2,
		measure.Loop("Section", func(n int) {
			for range n {
				s.Do(nothing)
			}
		}),
		measure.Loop("global section", func(n int) {
			for range n {
				critical.Do(nothing)
			}
		}),
		measure.Loop("goid over sync.Mutex", func(n int) {
			for range n {
				re.Do(nothing)
			}
		}),
	)
	add("TryLock", 1,
		measure.Loop("Mutex", func(n int) {
			for range n {
				must(m.TryLock())
				m.Unlock()
			}
		}),
		measure.Loop("sync.Mutex", func(n int) {
			for range n {
				must(std.TryLock())
				std.Unlock()
			}
		}),
	)
	add("TryLock, reentrant", 1,
		measure.Loop("Section", func(n int) {
			for range n {
				must(s.TryLock())
				s.Unlock()
			}
		}),
		measure.Loop("goid over sync.Mutex", func(n int) {
			for range n {
				must(re.TryLock())
				re.Unlock()
			}
		}),
	)
	add("TryLockFor", 2,
		measure.Loop("Mutex", func(n int) {
			for range n {
				must(m.TryLockFor(time.Hour))
				m.Unlock()
			}
		}),
		measure.Loop("Section", func(n int) {
			for range n {
				must(s.TryLockFor(time.Hour))
				s.Unlock()
			}
		}),
		measure.Loop("channel and timer", func(n int) {
			for range n {
				must(ch.TryLockFor(time.Hour))
				ch.Unlock()
			}
		}),
	)
	add("LockContext", 2,
		measure.Loop("Mutex", func(n int) {
			for range n {
				must(m.LockContext(live) == nil)
				m.Unlock()
			}
		}),
		measure.Loop("Section", func(n int) {
			for range n {
				must(s.LockContext(live) == nil)
				s.Unlock()
			}
		}),
		measure.Loop("semaphore", func(n int) {
			for range n {
				must(sem.Acquire(live, 1) == nil)
				sem.Release(1)
			}
		}),
		chanContext,
	)
	add("LockContext, background", 1,
		measure.Loop("Mutex", func(n int) {
			for range n {
				must(m.LockContext(background) == nil)
				m.Unlock()
			}
		}),
		measure.Loop("semaphore", func(n int) {
			for range n {
				must(sem.Acquire(background, 1) == nil)
				sem.Release(1)
			}
		}),
	)
	add("Set, Wait", 1,
		measure.Loop("Auto", func(n int) {
			for range n {
				auto.Set()
				auto.Wait()
			}
		}),
		measure.Loop("channel", func(n int) {
			for range n {
				ch <- struct{}{}
				<-ch
			}
		}),
	)
	add("Set, Wait, Reset", 1,
		measure.Loop("Manual", func(n int) {
			for range n {
				manual.Set()
				manual.Wait()
				manual.Reset()
			}
		}),
		measure.Loop("closed channel", func(n int) {
			for range n {
				done := make(chan struct{})
				close(done)
				<-done
			}
		}),
	)
	add("Set, WaitContext", 1,
		measure.Loop("Auto", func(n int) {
			for range n {
				auto.Set()
				must(auto.WaitContext(live) == nil)
			}
		}),
		chanContext,
	)
	add("Set, WaitAny", 1,
		measure.Loop("Auto and Manual", func(n int) {
			for range n {
				auto.Set()
				_, err := event.WaitAny(live, auto, manual)
				must(err == nil)
			}
		}),
		measure.Loop("select", func(n int) {
			for range n {
				ch <- struct{}{}
				select {
				case <-ch:
				case <-other:
				case <-live.Done():
				}
			}
		}),
	)
	add("Signal, no waiter", 1,
		measure.Loop("Cond", func(n int) {
			for range n {
				cond.Signal()
			}
		}),
		measure.Loop("sync.Cond", func(n int) {
			for range n {
				stdCond.Signal()
			}
		}),
	)
	return cases
}
