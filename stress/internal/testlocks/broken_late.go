package testlocks

import (
	"runtime"
	"sync/atomic"
	"time"
)

// tornSlowPath is atomic for its first 100 tries, and then tests and sets in two steps.
type tornSlowPath struct{ yielding }

func (l *tornSlowPath) Lock() {
	for range 100 {
		if l.TryLock() {
			return
		}
		runtime.Gosched()
	}
	for l.word.Load() != free {
		time.Sleep(100 * time.Microsecond)
	}
	l.word.Store(held)
}

// claimsWhenStarved reserves the lock for a waiter that has polled in vain for long.
type claimsWhenStarved struct {
	yielding
	claimed atomic.Bool
}

func (l *claimsWhenStarved) TryLock() bool { return !l.claimed.Load() && l.yielding.TryLock() }

func (l *claimsWhenStarved) Lock() {
	for polls := 0; !l.TryLock(); polls++ {
		if polls >= 25 && l.claimed.CompareAndSwap(false, true) {
			l.yielding.Lock()
			l.claimed.Store(false)
			return
		}
		time.Sleep(100 * time.Microsecond)
	}
}

// narrowTicket counts its tickets in 32 bits, and its turns in 16.
type narrowTicket struct{ ticket }

func (l *narrowTicket) Unlock() { l.serving.Store(uint32(uint16(l.serving.Load() + 1))) }

// slowToSleep is threeState with waiters that take long to fall asleep, as any may on a busy machine.
type slowToSleep struct{ threeState }

func (l *slowToSleep) Lock() {
	for start := time.Now(); time.Since(start) < 20*time.Millisecond; {
		if l.word.CompareAndSwap(free, held) {
			return
		}
	}
	l.threeState.Lock()
}
