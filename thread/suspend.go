package thread

import (
	"context"
	"fmt"
	"sync"
)

// A suspension is first requested, which makes the target stop, and then granted, which
// lets Suspend return. A suspender counts as stopped while it waits. So if A and B suspend
// each other, each sees the other stopped, and granting both would stop both for good.
// Therefore grants are made one at a time, and never to a suspender that is suspended:
// it takes its requests back, and asks again when it has been resumed.

// suspensions guards grants and groups. Nobody sleeps, stops or runs a user's code while holding it.
var suspensions sync.Mutex

// maxSuspendCount keeps a runaway caller far from overflowing requestMask.
const maxSuspendCount = 1 << 24

// Suspend returns once t has stopped, and keeps it so until a matching [Thread.Resume].
// Suspensions are counted. A thread may be suspended before it is started.
//
// If ctx ends first, the request is withdrawn and the error wraps ctx.Err(). A thread that is
// already stopped is suspended even if ctx has ended. Suspend fails with [ErrFinished]
// if t is or becomes done, and with [ErrSelf] on t itself.
//
// The caller may itself be suspended here. Of two threads that suspend each other,
// one goes first, and the other after it has been resumed.
func (t *Thread) Suspend(ctx context.Context) error {
	t.mustBeMade("Suspend")
	s := stop{caller: Current(), target: t}
	if s.caller == t {
		return t.fail("Suspend", ErrSelf)
	}
	return s.run(ctx)
}

// Resume undoes one [Thread.Suspend], from any goroutine. It never waits for t.
// It fails with [ErrNotSuspended] if none is in force; a group's suspension is the group's to undo.
func (t *Thread) Resume() error {
	t.mustBeMade("Resume")
	suspensions.Lock()
	defer suspensions.Unlock()
	if t.solo == 0 {
		return t.fail("Resume", ErrNotSuspended)
	}
	t.solo--
	t.granted.Add(-1)
	t.dropRequest()
	return nil
}

// SuspendCount returns the number of suspensions in force on t, its group's included.
func (t *Thread) SuspendCount() int { return int(t.granted.Load()) }

func (t *Thread) dropRequest() {
	if t.word.Add(^uint32(0))&requestMask == 0 {
		t.nudge()
	}
}

// A stop is one call of Suspend, on either a thread or a group.
type stop struct {
	caller *Thread // Nil on an ordinary goroutine.
	target *Thread
	group  *Group

	// Guarded by suspensions.
	requested bool
	granted   bool
}

// each calls f on the threads that s is to stop.
//
// Preconditions: the caller holds suspensions.
func (s *stop) each(f func(*Thread)) {
	if s.group == nil {
		f(s.target)
		return
	}
	for _, t := range s.group.members {
		if t != s.caller {
			f(t)
		}
	}
}

func (s *stop) run(ctx context.Context) error {
	ended := ctx.Err() // First, or the panic of a nil ctx would leave the caller counted as stopped.
	var ownWake chan struct{}
	if s.caller != nil {
		ownWake = s.caller.wake
		s.caller.honourRequests() // Or a thread that does nothing but suspend others could not be stopped.
		s.caller.block()
	}
	for ; ; ended = ctx.Err() {
		laggard, err := s.advance(ended)
		switch {
		case err != nil:
			if s.caller != nil {
				s.caller.unblock()
			}
			return err
		case laggard == nil:
			return nil
		case laggard == s.caller:
			s.caller.honourRequests()
			continue
		}
		stopped := laggard.stopped.watch()
		if laggard.word.Load()&(stoppedBit|doneBit) == 0 {
			select {
			case <-stopped:
			case <-ownWake:
			case <-ctx.Done():
			}
		}
	}
}

// advance grants s if it can. Otherwise it returns a thread to wait for, which is
// the caller if that is suspended, or else an error. ended is the context's error.
func (s *stop) advance(ended error) (laggard *Thread, err error) {
	suspensions.Lock()
	defer suspensions.Unlock()
	if s.caller != nil && s.caller.granted.Load() > 0 {
		s.withdraw()
		return s.caller, nil
	}
	s.request()
	s.each(func(t *Thread) {
		switch word := t.word.Load(); {
		case word&doneBit != 0:
			err = t.fail("Suspend", ErrFinished)
		case word&requestMask > maxSuspendCount:
			err = t.fail("Suspend", fmt.Errorf("suspended %d times already, which is the limit", maxSuspendCount))
		case word&stoppedBit == 0:
			laggard = t
		}
	})
	if err == nil && laggard != nil && ended != nil {
		err = laggard.fail("Suspend", fmt.Errorf("it has not reached a safe point: %w", ended))
	}
	if err != nil {
		s.withdraw()
		return nil, err
	}
	if laggard == nil {
		s.grant()
	}
	return laggard, nil
}

func (s *stop) request() {
	if s.requested {
		return
	}
	s.requested = true
	s.markCaller(true)
	s.each(func(t *Thread) { t.word.Add(1) })
	if s.group != nil {
		s.group.stops = append(s.group.stops, s)
	}
}

// withdraw takes back the requests of s, and its grants if it has any.
func (s *stop) withdraw() {
	if !s.requested {
		return
	}
	s.requested = false
	if !s.granted {
		s.markCaller(false)
	}
	s.each(s.release)
	if s.group != nil {
		s.group.forget(s)
	}
}

func (s *stop) markCaller(suspending bool) {
	if s.caller != nil {
		s.caller.suspending = suspending
	}
}

func (s *stop) release(t *Thread) {
	if s.granted {
		t.granted.Add(-1)
	}
	t.dropRequest()
}

func (s *stop) grant() {
	s.granted = true
	s.markCaller(false)
	s.each(func(t *Thread) {
		t.granted.Add(1)
		if t.suspending {
			t.nudge() // It has requests of its own to take back.
		}
	})
	if s.group == nil {
		s.target.solo++
	}
	if s.caller != nil {
		// The caller runs on in spite of requests: they may be from a thread that it has just
		// suspended. None has been granted, and their makers look again under the lock.
		if s.caller.blockDepth--; s.caller.blockDepth == 0 {
			s.caller.word.And(^uint32(stoppedBit))
		}
	}
}
