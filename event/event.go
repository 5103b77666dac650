// Package event provides auto-reset and manual-reset events, as on Windows, with
// timed and cancellable waits, and a wait for any of several.
//
// A wait never ends without a Set or its own limit. Set never waits for a
// waiter, and a waiter costs no OS thread. In a testing/synctest bubble a waiter
// is durably blocked, as in [sync.Cond.Wait], and as there, to wake it from outside
// the bubble is a fatal error.
package event

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// An Event is an [*Auto] or a [*Manual].
type Event interface {
	// Set sets the event.
	Set()
	// Reset clears the event.
	Reset()
	// Wait waits until the event is set.
	Wait()
	// TryWait is Wait if that need not wait, and reports whether it was.
	TryWait() bool
	// WaitFor is Wait for at most d, and reports whether the event was set.
	WaitFor(d time.Duration) bool
	// WaitContext is Wait until ctx is done.
	WaitContext(ctx context.Context) error

	// wait reports whether the event was set before limit ran out.
	wait(limit waitq.Limit) bool
	// enlist queues w for the next Set. It reports false if a Set may have come too soon to see w.
	enlist(w *waitq.Waiter) bool
	isNil() bool
}

// WaitAny waits until one of events is set, and returns its index. It acts as
// Wait on that event alone, and leaves the others as they are. If several are set
// already, it picks one at random, so that none is starved.
//
// If ctx is done first, or already, it returns -1 and ctx.Err(). With no events,
// or a nil one, it returns -1 and an error at once.
func WaitAny(ctx context.Context, events ...Event) (int, error) {
	if len(events) == 0 {
		return -1, errors.New("event: WaitAny with no events")
	}
	for i, e := range events {
		if e == nil || e.isNil() {
			return -1, fmt.Errorf("event: WaitAny with a nil event at index %d", i)
		}
	}
	limit := waitq.Until(ctx)
	for ctx.Err() == nil {
		start := rand.IntN(len(events))
		for n := range events {
			if i := (start + n) % len(events); events[i].TryWait() {
				return i, nil
			}
		}
		group := waitq.NewGroup(len(events))
		enlisted := true
		for i := 0; enlisted && i < len(events); i++ {
			enlisted = events[i].enlist(group.Members[i])
		}
		how := sleep(group.Waiter, enlisted, &limit)
		if i := group.Leave(); how == waitq.Woken {
			return i, nil
		}
	}
	return -1, ctx.Err()
}

func waitContext(ctx context.Context, e Event) error {
	if ctx.Err() == nil && (e.TryWait() || e.wait(waitq.Until(ctx))) {
		return nil
	}
	return ctx.Err()
}

func sleep(w *waitq.Waiter, enlisted bool, limit *waitq.Limit) waitq.Outcome {
	if !enlisted {
		return w.Withdraw()
	}
	return w.Sleep(limit)
}
