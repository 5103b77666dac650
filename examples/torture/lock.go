// Package torture is a home-made lock with the test that tortures it in CI.
// See lock_test.go for the test, and ci.yml for the job.
package torture

import (
	"runtime"
	"sync/atomic"
)

// A TicketLock lets goroutines in strictly in the order of their arrival.
// The zero value is unlocked.
type TicketLock struct{ next, serving atomic.Uint32 }

// Lock takes a ticket and waits for its turn.
func (l *TicketLock) Lock() {
	mine := l.next.Add(1) - 1
	for l.serving.Load() != mine {
		runtime.Gosched()
	}
}

// TryLock takes the lock if nobody holds it or waits for it.
func (l *TicketLock) TryLock() bool {
	turn := l.serving.Load()
	return l.next.CompareAndSwap(turn, turn+1)
}

// Unlock calls the next ticket.
func (l *TicketLock) Unlock() { l.serving.Add(1) }
