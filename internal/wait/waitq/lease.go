package waitq

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

const (
	// A lease costs about what it saves in so many waits.
	leaseAfter = 8
	// Long enough for many waits even among hundreds of goroutines that take turns, and
	// short enough that a context which is never cancelled is soon let go.
	leaseLength = 100 * time.Millisecond
)

// A lease listens to a context for a goroutine that waits with it again and again.
// The goroutine can then park, which costs less than half of what a select does.
//
// A lease never ends a wait. When the context is done, or its own time is up, it
// rouses the waiter, which goes on in a select.
type lease struct {
	sleeper atomic.Pointer[Waiter] // Nil between waits; &lapsed for good once the lease has ended.
	term    *time.Timer
}

var lapsed Waiter

// leaseOn counts a wait with ctx, and returns the lease for it, if it has earned one.
func (b *bell) leaseOn(ctx context.Context) *lease {
	if done := ctx.Done(); done != b.done || b.lease != nil && b.lease.sleeper.Load() == &lapsed {
		if b.lease != nil {
			b.lease.term.Reset(0) // Or one who changes contexts would keep thousands of goroutines.
		}
		b.done, b.repeats, b.lease = done, 0, nil
	}
	if b.lease == nil {
		if b.repeats++; b.repeats > leaseAfter {
			b.lease = newLease(b.done, leaseLength)
		}
	}
	return b.lease
}

// newLease takes the channel alone. Package context would call the context's methods
// after the wait has returned, by when a server may have recycled it.
func newLease(done <-chan struct{}, length time.Duration) *lease {
	l := &lease{term: time.NewTimer(length)}
	go func() {
		select {
		case <-done:
		case <-l.term.C:
		}
		l.lapse()
	}()
	return l
}

// lapse ends l. It is called once.
func (l *lease) lapse() {
	if w := l.sleeper.Swap(&lapsed); w != nil {
		w.rouse()
	}
}

// parkOrSelect parks under a lease while there is one, and selects otherwise.
func (w *Waiter) parkOrSelect(ctx context.Context) {
	b := takeBell()
	l := b.leaseOn(ctx)
	if l == nil || !l.sleeper.CompareAndSwap(nil, w) {
		w.selectOn(ctx, b, awake)
		return
	}
	if !w.paced() {
		sched.Park(&w.state)
	}
	if l.sleeper.CompareAndSwap(w, nil) {
		b.giveBack()
		return
	}
	w.inDemand = true // The rouse may be yet to come, if a wake beat it.
	w.selectOn(ctx, b, roused)
}

// rouse makes w return from sched.Park, or not enter it.
func (w *Waiter) rouse() {
	for state := w.state.Load(); state&1 == 0; state = w.state.Load() {
		if w.state.CompareAndSwap(state, roused) {
			if state != awake {
				sched.Ready(state)
			}
			return
		}
	}
}
