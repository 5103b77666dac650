package testlocks

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/futex"
)

// A waitingRoom is a lock word whose waiters sleep on a count of wakes.
type waitingRoom struct{ word, waiters, wakes atomic.Uint32 }

func (l *waitingRoom) Lock() {
	for !l.word.CompareAndSwap(free, held) {
		l.waiters.Add(1)
		if seen := l.wakes.Load(); l.word.Load() != free {
			futex.Wait(&l.wakes, seen)
		}
		l.waiters.Add(^uint32(0))
	}
}

func (l *waitingRoom) Unlock() {
	l.word.Store(free)
	if l.waiters.Load() != 0 {
		l.wakeAll()
	}
}

func (l *waitingRoom) wakeAll() {
	l.wakes.Add(1)
	futex.WakeAll(&l.wakes)
}

// registersLate does not look at the lock again after it has counted itself as a waiter.
type registersLate struct{ waitingRoom }

func (l *registersLate) Lock() {
	for {
		seen := l.wakes.Load()
		if l.word.CompareAndSwap(free, held) {
			return
		}
		l.waiters.Add(1)
		futex.Wait(&l.wakes, seen)
		l.waiters.Add(^uint32(0))
	}
}

// looksEarly looks for waiters before it releases the lock.
type looksEarly struct{ waitingRoom }

func (l *looksEarly) Unlock() {
	waiters := l.waiters.Load()
	l.word.Store(free)
	if waiters != 0 {
		l.wakeAll()
	}
}

// threeState is the textbook futex lock. It wakes one waiter, and trusts it to pass the wake on.
type threeState struct{ word atomic.Uint32 }

func (l *threeState) Lock() {
	if l.word.CompareAndSwap(free, held) {
		return
	}
	for l.word.Swap(contended) != free {
		futex.Wait(&l.word, contended)
	}
}

func (l *threeState) Unlock() {
	if l.word.Swap(free) == contended {
		futex.Wake(&l.word, 1)
	}
}

// leavesWithTheWake may time out just as it is woken, and tell nobody.
type leavesWithTheWake struct{ threeState }

func (l *leavesWithTheWake) TryLockFor(d time.Duration) bool {
	for start := time.Now(); l.word.Swap(contended) != free; {
		futex.WaitFor(&l.word, contended, d-time.Since(start))
		if time.Since(start) >= d {
			return false
		}
	}
	return true
}

// oneSpinner wakes nobody while a waiter is spinning, since that one will take the lock.
type oneSpinner struct {
	waitingRoom
	spinner atomic.Bool
}

func (l *oneSpinner) Lock() {
	if l.spinner.CompareAndSwap(false, true) {
		for range 4 {
			if l.word.CompareAndSwap(free, held) {
				l.spinner.Store(false)
				return
			}
		}
		l.spinner.Store(false)
	}
	l.waitingRoom.Lock()
}

func (l *oneSpinner) Unlock() {
	l.word.Store(free)
	if !l.spinner.Load() {
		l.wakeAll()
	}
}

// wakesTwo survives one frozen waiter, but not two.
type wakesTwo struct{ wakesAll }

func (l *wakesTwo) Unlock() {
	l.word.Store(free)
	futex.Wake(&l.word, 2)
}
