package main

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/thread"
)

// loop times do on a new T for each batch, so that no one address decides the figure.
func loop[T any](name string, do func(l *T, n int)) measure.Contender {
	return measure.Loop(name, func(n int) { do(alone[T](), n) })
}

// uncontended takes the number of our contenders, then those, and then the peers.
func uncontended(name string, ours int, contenders ...measure.Contender) measure.Case {
	return measure.Case{Group: "uncontended", Name: name, Ours: contenders[:ours], Peers: contenders[ours:]}
}

// uncontendedCases spell out each loop, because a call through an interface or a
// type parameter would not be inlined as it is in a user's code.
//
//nolint:staticcheck // The empty sections are what is timed.
func uncontendedCases() []measure.Case {
	sem, ch, other := semaphore.NewWeighted(1), make(chanLock, 1), make(chanLock, 1)
	manual, nothing := alone[event.Manual](), func() {}
	syncLock := loop("sync.Mutex", func(l *sync.Mutex, n int) {
		for range n {
			l.Lock()
			l.Unlock()
		}
	})
	return []measure.Case{
		uncontended("Lock", 1,
			loop("Mutex", func(l *threadcritical.Mutex, n int) {
				for range n {
					l.Lock()
					l.Unlock()
				}
			}),
			syncLock,
		),
		uncontended("Lock, reentrant", 2,
			loop("Section", func(l *critical.Section, n int) {
				for range n {
					l.Lock()
					l.Unlock()
				}
			}),
			measure.Loop("global section", func(n int) {
				for range n {
					critical.Enter()
					critical.Leave()
				}
			}),
			loop("goid over sync.Mutex", func(l *goidMutex, n int) {
				for range n {
					l.Lock()
					l.Unlock()
				}
			}),
		),
		uncontended("Lock, two deep", 1,
			loop("Section", func(l *critical.Section, n int) {
				for range n {
					l.Lock()
					l.Lock()
					l.Unlock()
					l.Unlock()
				}
			}),
			loop("goid over sync.Mutex", func(l *goidMutex, n int) {
				for range n {
					l.Lock()
					l.Lock()
					l.Unlock()
					l.Unlock()
				}
			}),
		),
		uncontended("Do", 1,
			loop("Section", func(l *critical.Section, n int) {
				for range n {
					l.Do(nothing)
				}
			}),
			loop("goid over sync.Mutex", func(l *goidMutex, n int) {
				for range n {
					l.Do(nothing)
				}
			}),
		),
		uncontended("TryLock", 1,
			loop("Mutex", func(l *threadcritical.Mutex, n int) {
				for range n {
					must(l.TryLock())
					l.Unlock()
				}
			}),
			loop("sync.Mutex", func(l *sync.Mutex, n int) {
				for range n {
					must(l.TryLock())
					l.Unlock()
				}
			}),
		),
		uncontended("TryLockFor", 2,
			loop("Mutex", func(l *threadcritical.Mutex, n int) {
				for range n {
					must(l.TryLockFor(time.Hour))
					l.Unlock()
				}
			}),
			loop("Section", func(l *critical.Section, n int) {
				for range n {
					must(l.TryLockFor(time.Hour))
					l.Unlock()
				}
			}),
			measure.Loop("channel and timer", func(n int) {
				for range n {
					must(ch.TryLockFor(time.Hour))
					ch.Unlock()
				}
			}),
		),
		uncontended("LockContext", 2,
			loop("Mutex", func(l *threadcritical.Mutex, n int) {
				for range n {
					must(l.LockContext(live) == nil)
					l.Unlock()
				}
			}),
			loop("Section", func(l *critical.Section, n int) {
				for range n {
					must(l.LockContext(live) == nil)
					l.Unlock()
				}
			}),
			measure.Loop("semaphore", func(n int) {
				for range n {
					must(sem.Acquire(live, 1) == nil)
					sem.Release(1)
				}
			}),
			measure.Loop("channel", func(n int) {
				for range n {
					must(ch.LockContext(live) == nil)
					ch.Unlock()
				}
			}),
		),
		uncontended("Set, Wait", 1,
			loop("Auto", func(e *event.Auto, n int) {
				for range n {
					e.Set()
					e.Wait()
				}
			}),
			measure.Loop("channel", func(n int) {
				for range n {
					ch <- struct{}{}
					<-ch
				}
			}),
		),
		uncontended("Set, Wait, Reset", 1,
			loop("Manual", func(e *event.Manual, n int) {
				for range n {
					e.Set()
					e.Wait()
					e.Reset()
				}
			}),
			measure.Loop("closed channel", func(n int) {
				for range n {
					done := make(chan struct{})
					close(done)
					<-done
				}
			}),
		),
		uncontended("Set, WaitAny", 1,
			loop("Auto", func(e *event.Auto, n int) {
				for range n {
					e.Set()
					_, err := event.WaitAny(live, e, manual)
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
		),
		uncontended("Safepoint", 1,
			measure.Loop("Thread", func(n int) {
				must(thread.Attach(func(self *thread.Thread) error {
					for range n {
						if err := self.Safepoint(); err != nil {
							return err
						}
					}
					return nil
				}, thread.Options{}) == nil)
			}),
			syncLock,
		),
	}
}
