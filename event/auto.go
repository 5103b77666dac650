package event

import (
	"context"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// An Auto is an event that lets one wait through for each Set. With nobody
// waiting it stays set until the next wait, and further Sets add nothing.
//
// The zero Auto is not set. An Auto must not be copied after first use. A Set
// happens before the wait that it ends returns.
type Auto struct {
	line    waitq.Line // Its count is kept while e is set.
	waiters waitq.Queue
}

const kept = -1

// Set frees the goroutine that has waited longest or, if there is none, sets e.
// A thread suspended through package thread is passed over; a Set given to one that
// has been frozen by force is spent.
func (e *Auto) Set() {
	for {
		if e.line.Promise(1).Give() || e.waiters.Wake(waitq.Woken) {
			return
		}
		if count := e.line.Count.Load(); count <= 0 && e.line.Count.CompareAndSwap(count, kept) {
			break
		}
	}
	// Whoever arrived in between may have missed the flag. Taking it back to
	// hand it over would let a TryWait see a set event as clear, so they look again until one has it.
	for e.isSet() && e.waiters.Wake(waitq.Nudged) {
	}
}

// Reset clears e.
func (e *Auto) Reset() { e.TryWait() }

// TryWait clears e, and reports whether it was set.
func (e *Auto) TryWait() bool { return e.line.Count.CompareAndSwap(kept, 0) }

// Wait waits for a Set, and uses it up.
func (e *Auto) Wait() {
	if !e.TryWait() {
		e.wait(waitq.Limit{})
	}
}

// WaitFor is [Auto.Wait] for at most d, and reports whether it used up a Set. If
// d is zero or less, it tries once.
func (e *Auto) WaitFor(d time.Duration) bool { return e.TryWait() || e.wait(waitq.For(d)) }

// WaitContext is [Auto.Wait] until ctx is done. It returns nil if it used up a Set,
// and ctx.Err() if not. If ctx is already done, it leaves even a set event alone.
func (e *Auto) WaitContext(ctx context.Context) error { return waitContext(ctx, e) }

func (e *Auto) wait(limit waitq.Limit) bool {
	if waitq.Suits(&limit, &e.waiters) && e.line.Wait(nil) {
		return true
	}
	for !limit.Expired() {
		w := waitq.NewWaiter()
		if sleep(w, e.enlist(w), &limit) == waitq.Woken || !limit.Expired() && e.TryWait() {
			return true
		}
	}
	return false
}

// isSet is hidden from the race detector, because Set calls it when a wait may have returned and reset e.
func (e *Auto) isSet() bool {
	race.Disable()
	set := e.line.Count.Load() == kept
	race.Enable()
	return set
}

func (e *Auto) enlist(w *waitq.Waiter) bool {
	e.waiters.Push(w)
	return !e.isSet()
}

func (e *Auto) isNil() bool { return e == nil }
