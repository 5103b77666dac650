package main

import (
	"sync"
	"time"

	"github.com/puzpuzpuz/xsync/v4"
	"golang.org/x/sync/semaphore"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/critical"
)

// uncontendedRWCases give a call that has no peer the nearest one: the same without a limit,
// or Unlock and then RLock for Downgrade.
//
//nolint:staticcheck // The empty sections are what is timed.
func uncontendedRWCases() []measure.Case {
	sem := semaphore.NewWeighted(allReaders)
	syncRead := loop("sync.RWMutex", func(l *sync.RWMutex, n int) {
		for range n {
			l.RLock()
			l.RUnlock()
		}
	})
	syncWrite := loop("sync.RWMutex", func(l *sync.RWMutex, n int) {
		for range n {
			l.Lock()
			l.Unlock()
		}
	})
	return []measure.Case{
		uncontended("RLock", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					l.RLock()
					l.RUnlock()
				}
			}),
			syncRead,
			measure.Loop("xsync.RBMutex", func(n int) {
				l := xsync.NewRBMutex()
				for range n {
					l.RUnlock(l.RLock())
				}
			}),
		),
		uncontended("Lock, writer", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					l.Lock()
					l.Unlock()
				}
			}),
			syncWrite,
			measure.Loop("xsync.RBMutex", func(n int) {
				l := xsync.NewRBMutex()
				for range n {
					l.Lock()
					l.Unlock()
				}
			}),
		),
		uncontended("TryRLockFor", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					must(l.TryRLockFor(time.Hour))
					l.RUnlock()
				}
			}),
			syncRead,
		),
		uncontended("TryLockFor, writer", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					must(l.TryLockFor(time.Hour))
					l.Unlock()
				}
			}),
			syncWrite,
		),
		uncontended("RLockContext", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					must(l.RLockContext(live) == nil)
					l.RUnlock()
				}
			}),
			measure.Loop("semaphore", func(n int) {
				for range n {
					must(sem.Acquire(live, 1) == nil)
					sem.Release(1)
				}
			}),
		),
		uncontended("LockContext, writer", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					must(l.LockContext(live) == nil)
					l.Unlock()
				}
			}),
			measure.Loop("semaphore", func(n int) {
				for range n {
					must(sem.Acquire(live, allReaders) == nil)
					sem.Release(allReaders)
				}
			}),
		),
		uncontended("Downgrade", 1,
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				for range n {
					l.Lock()
					l.Downgrade()
					l.RUnlock()
				}
			}),
			loop("sync.RWMutex", func(l *sync.RWMutex, n int) {
				for range n {
					l.Lock()
					l.Unlock()
					l.RLock()
					l.RUnlock()
				}
			}),
		),
	}
}

// assertionCases set the assertions beside what users of sync write: a TryLock that must fail.
func assertionCases() []measure.Case {
	return []measure.Case{
		uncontended("AssertHeld", 3,
			loop("Mutex", func(l *threadcritical.Mutex, n int) {
				l.Lock()
				defer l.Unlock()
				for range n {
					l.AssertHeld()
				}
			}),
			loop("RWMutex", func(l *threadcritical.RWMutex, n int) {
				l.Lock()
				defer l.Unlock()
				for range n {
					l.AssertHeld()
				}
			}),
			loop("RWMutex, reader", func(l *threadcritical.RWMutex, n int) {
				l.RLock()
				defer l.RUnlock()
				for range n {
					l.AssertRHeld()
				}
			}),
			loop("sync.Mutex", func(l *sync.Mutex, n int) {
				l.Lock()
				defer l.Unlock()
				for range n {
					must(!l.TryLock())
				}
			}),
		),
		uncontended("AssertHeld, reentrant", 1,
			loop("Section", func(l *critical.Section, n int) {
				l.Lock()
				defer l.Unlock()
				for range n {
					l.AssertHeld()
				}
			}),
			loop("goid over sync.Mutex", func(l *goidMutex, n int) {
				l.Lock()
				defer l.Unlock()
				for range n {
					l.AssertHeld()
				}
			}),
		),
	}
}
