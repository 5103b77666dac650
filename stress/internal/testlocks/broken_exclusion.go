package testlocks

import (
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/futex"
)

// testThenSet looks and sets in two steps.
type testThenSet struct{ spinning }

func (l *testThenSet) Lock() {
	for l.word.Load() != free {
		runtime.Gosched()
	}
	l.word.Store(held)
}

// trustsItsWake is atomic on its fast path, but not after a sleep.
type trustsItsWake struct{ wakesAll }

func (l *trustsItsWake) Lock() {
	if l.word.CompareAndSwap(free, held) {
		return
	}
	for l.word.Load() != free {
		futex.Wait(&l.word, held)
	}
	l.word.Store(held)
}

// releasesTwice may free the lock from under its next holder.
type releasesTwice struct{ yielding }

func (l *releasesTwice) Unlock() {
	l.word.And(^uint32(held))
	l.word.Store(free)
}

// tornTicket may give one ticket to two threads.
type tornTicket struct{ next, serving atomic.Uint32 }

func (l *tornTicket) Lock() {
	mine := l.next.Load()
	l.next.Store(mine + 1)
	for int32(l.serving.Load()-mine) < 0 {
		runtime.Gosched()
	}
}

func (l *tornTicket) Unlock() { l.serving.Add(1) }

// carelessTry has a sound Lock.
type carelessTry struct{ yielding }

func (l *carelessTry) TryLock() bool {
	if l.word.Load() != free {
		return false
	}
	l.word.Store(held)
	return true
}
