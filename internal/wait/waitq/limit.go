package waitq

import (
	"context"
	"time"
)

// A Limit says when a wait gives up. The zero Limit never does.
type Limit struct {
	ctx      context.Context // Nil unless it can be cancelled.
	deadline time.Time
}

// For returns a limit that runs out after d.
func For(d time.Duration) Limit { return Limit{deadline: time.Now().Add(d)} }

// Until returns a limit that runs out when ctx is done.
func Until(ctx context.Context) Limit {
	if ctx.Done() == nil {
		return Limit{}
	}
	return Limit{ctx: ctx}
}

// Endless reports whether l can never run out.
func (l *Limit) Endless() bool { return l.ctx == nil && !l.timed() }

// Cancellable reports whether l can run out at a moment that is not known beforehand.
func (l *Limit) Cancellable() bool { return l.ctx != nil }

// Expired reports whether l has run out.
func (l *Limit) Expired() bool {
	return l.ctx != nil && l.ctx.Err() != nil || l.timed() && time.Until(l.deadline) <= 0
}

// Clamp returns d, or the time left until the deadline if that is less.
func (l *Limit) Clamp(d time.Duration) time.Duration {
	if l.timed() {
		return min(d, time.Until(l.deadline))
	}
	return d
}

// Within returns a limit that runs out with l, or after d if that is sooner.
func (l *Limit) Within(d time.Duration) Limit {
	return Limit{ctx: l.ctx, deadline: time.Now().Add(l.Clamp(d))}
}

func (l *Limit) timed() bool { return l.deadline != (time.Time{}) }

// await returns when ready is closed or l runs out.
func (l *Limit) await(ready <-chan struct{}) {
	if l.Endless() {
		<-ready
		return
	}
	var done <-chan struct{}
	if l.ctx != nil {
		done = l.ctx.Done()
	}
	var timeout <-chan time.Time
	if l.timed() {
		timer := time.NewTimer(time.Until(l.deadline))
		defer timer.Stop()
		timeout = timer.C
	}
	select {
	case <-ready:
	case <-done:
	case <-timeout:
	}
}
