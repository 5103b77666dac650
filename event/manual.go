package event

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// A Manual is an event that lets every wait through from a Set until the next Reset.
//
// The zero Manual is not set. A Manual must not be copied after first use. A Set
// happens before the waits that it ends return.
type Manual struct {
	// nil while clear with no waiter yet, &isSet while set, and otherwise the round
	// that the next Set ends. A round is never reused, so a Reset cannot undo its end.
	state atomic.Pointer[round]
}

// A round holds those who wait for one Set.
type round struct {
	waiters waitq.Queue
	done    atomic.Pointer[chan struct{}] // Made by the first Done; &closed once the round has ended.
}

var (
	isSet  round
	closed chan struct{} // Only its address is used.
)

// Set sets e, and frees everyone who is waiting, even if a Reset follows at once.
func (e *Manual) Set() {
	r := e.state.Swap(&isSet)
	if r == nil || r == &isSet {
		return
	}
	if done := r.done.Swap(&closed); done != nil {
		close(*done)
	}
	r.waiters.WakeAll()
}

// Reset clears e.
func (e *Manual) Reset() { e.state.CompareAndSwap(&isSet, nil) }

// TryWait reports whether e is set.
func (e *Manual) TryWait() bool { return e.state.Load() == &isSet }

// Wait waits until e is set.
func (e *Manual) Wait() {
	if !e.TryWait() {
		e.wait(waitq.Limit{})
	}
}

// WaitFor is [Manual.Wait] for at most d, and reports whether e was set. If d is
// zero or less, it looks once.
func (e *Manual) WaitFor(d time.Duration) bool { return e.TryWait() || e.wait(waitq.For(d)) }

// WaitContext is [Manual.Wait] until ctx is done. It returns nil if e was set, and
// ctx.Err() if not, or if ctx was already done.
func (e *Manual) WaitContext(ctx context.Context) error { return waitContext(ctx, e) }

// Done returns a channel for select, which is closed if e is set, and otherwise
// is closed by the Set that next sets e, before that call returns. It stays closed:
// after a Reset, call Done again.
func (e *Manual) Done() <-chan struct{} {
	if r := e.round(); r != &isSet {
		if r.done.Load() == nil {
			done := make(chan struct{})
			r.done.CompareAndSwap(nil, &done)
		}
		if done := r.done.Load(); done != &closed {
			return *done
		}
	}
	// Not shared: a channel made in one synctest bubble is fatal in another.
	done := make(chan struct{})
	close(done)
	return done
}

// round returns the current round, or &isSet.
func (e *Manual) round() *round {
	for {
		if r := e.state.Load(); r != nil {
			return r
		}
		e.state.CompareAndSwap(nil, new(round))
	}
}

func (e *Manual) wait(limit waitq.Limit) bool {
	if limit.Expired() {
		return false
	}
	w := waitq.NewWaiter()
	return sleep(w, e.enlist(w), &limit) == waitq.Woken
}

func (e *Manual) enlist(w *waitq.Waiter) bool {
	r := e.round()
	if r != &isSet {
		r.waiters.Push(w)
		if e.state.Load() == r {
			return true
		}
	}
	// The Set came during this wait, so it counts even if a Reset has followed.
	w.WakeSelf()
	return false
}

func (e *Manual) isNil() bool { return e == nil }
