package testlocks

import (
	"runtime"
	"sync/atomic"
)

// innerGuard keeps its state under a second lock, which Unlock shares with the waiters.
type innerGuard struct {
	guard yielding
	held  bool
}

func (l *innerGuard) try() bool {
	l.guard.Lock()
	got := !l.held
	l.held = true
	l.guard.Unlock()
	return got
}

func (l *innerGuard) Lock() {
	for !l.try() {
		runtime.Gosched()
	}
}

func (l *innerGuard) Unlock() {
	l.guard.Lock()
	l.held = false
	l.guard.Unlock()
}

// awaitsReceipt has an Unlock that waits until some waiter has taken the lock.
type awaitsReceipt struct {
	inner          yielding
	waiters, taken atomic.Int32
}

func (l *awaitsReceipt) Lock() {
	l.waiters.Add(1)
	l.inner.Lock()
	l.waiters.Add(-1)
	l.taken.Add(1)
}

func (l *awaitsReceipt) Unlock() {
	taken := l.taken.Load()
	l.inner.Unlock()
	for l.waiters.Load() > 0 && l.taken.Load() == taken {
		runtime.Gosched()
	}
}

// ticket hands the lock to the next in line, running or not.
type ticket struct{ next, serving atomic.Uint32 }

func (l *ticket) Lock() {
	for mine := l.next.Add(1) - 1; l.serving.Load() != mine; {
		runtime.Gosched()
	}
}

func (l *ticket) Unlock() { l.serving.Add(1) }

// lateClaim claims a turn that never lapses, but only after more tries than can be stepped.
type lateClaim struct {
	inner   yielding
	claimed atomic.Bool
}

func (l *lateClaim) Lock() {
	for {
		for range 200_000 {
			if !l.claimed.Load() && l.inner.TryLock() {
				return
			}
		}
		if l.claimed.CompareAndSwap(false, true) {
			l.inner.Lock()
			l.claimed.Store(false)
			return
		}
	}
}

func (l *lateClaim) Unlock() { l.inner.Unlock() }
