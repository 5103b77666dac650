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

// suspendMu guards grants and groups. Nobody sleeps, stops or runs a user's code while holding it.
var suspendMu sync.Mutex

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
	s := suspension{caller: Current(), target: t}
	if s.caller == t {
		return t.fail("Suspend", ErrSelf)
	}
	return s.run(ctx)
}

// Resume undoes one [Thread.Suspend], from any goroutine. It never waits for t.
// It fails with [ErrNotSuspended] if none is in force; a group's suspension is the group's to undo.
func (t *Thread) Resume() error {
	t.mustBeMade("Resume")
	suspendMu.Lock()
	defer suspendMu.Unlock()
	if t.direct == 0 {
		return t.fail("Resume", ErrNotSuspended)
	}
	t.direct--
	t.granted.Add(-1)
	t.dropRequest()
	return nil
}

// SuspendCount returns the number of suspensions in force on t, its group's included.
func (t *Thread) SuspendCount() int { return int(t.granted.Load()) }

func (t *Thread) dropRequest() {
	if t.word.Add(^uint32(0))&requestMask == 0 {
		t.notify()
	}
}

// A suspension is one call of Suspend, on either a thread or a group.
type suspension struct {
	caller *Thread // Nil on an ordinary goroutine.
	target *Thread
	group  *Group

	// Guarded by suspendMu.
	requested bool
	granted   bool
}

// each calls f on the threads that s is to stop.
//
// Preconditions: the caller holds suspendMu.
func (s *suspension) each(f func(*Thread)) {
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

// run requests s and waits until it is granted or has failed.
func (s *suspension) run(ctx context.Context) error {
	// A nil ctx must panic here, before the caller is marked as stopped.
	ended := ctx.Err()
	var ownWake chan struct{}
	if s.caller != nil {
		ownWake = s.caller.wake
		s.caller.honourRequests() // A thread that only ever suspends others must be able to stop too.
		s.caller.block()
	}
	for ; ; ended = ctx.Err() {
		awaited, err := s.advance(ended)
		switch {
		case err != nil:
			if s.caller != nil {
				s.caller.unblock()
			}
			return err
		case awaited == nil:
			return nil
		case awaited == s.caller:
			s.caller.honourRequests()
			continue
		}
		stopped := awaited.stopped.watch()
		if awaited.word.Load()&(stoppedBit|doneBit) == 0 {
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
func (s *suspension) advance(ended error) (awaited *Thread, err error) {
	suspendMu.Lock()
	defer suspendMu.Unlock()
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
			awaited = t
		}
	})
	if err == nil && awaited != nil && ended != nil {
		err = awaited.fail("Suspend", fmt.Errorf("it has not reached a safe point: %w", ended))
	}
	if err != nil {
		s.withdraw()
		return nil, err
	}
	if awaited == nil {
		s.grant()
	}
	return awaited, nil
}

// request asks the threads of s to stop, unless it has done so already.
func (s *suspension) request() {
	if s.requested {
		return
	}
	s.requested = true
	s.markCaller(true)
	s.each(func(t *Thread) { t.word.Add(1) })
	if s.group != nil {
		s.group.suspensions = append(s.group.suspensions, s)
	}
}

// withdraw takes back the requests of s, and its grants if it has any.
func (s *suspension) withdraw() {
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

func (s *suspension) markCaller(suspending bool) {
	if s.caller != nil {
		s.caller.suspending = suspending
	}
}

func (s *suspension) release(t *Thread) {
	if s.granted {
		t.granted.Add(-1)
	}
	t.dropRequest()
}

// grant puts s in force.
//
// Preconditions: the caller holds suspendMu, and every thread of s has stopped.
func (s *suspension) grant() {
	s.granted = true
	s.markCaller(false)
	s.each(func(t *Thread) {
		t.granted.Add(1)
		if t.suspending {
			t.notify() // It is waiting in Suspend itself, and must now withdraw its requests.
		}
	})
	if s.group == nil {
		s.target.direct++
	}
	if s.caller != nil {
		// Unlike unblock, this does not wait for requests to stop the caller: they may come from
		// a thread that it has just suspended. None of them has been granted, and whoever
		// made them checks stoppedBit again under suspendMu.
		if s.caller.blockDepth--; s.caller.blockDepth == 0 {
			s.caller.word.And(^uint32(stoppedBit))
		}
	}
}
