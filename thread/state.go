package thread

import (
	"fmt"
	"sync/atomic"
)

// A thread's word is zero while it runs and nobody wants anything of it.
//
//	part          set by                 cleared by
//	requestMask   a suspender adds one   Resume, or a suspender that gives up
//	stoppedBit    the thread             the thread, only while there is no request (but see suspension.grant)
//	interruptBit  Interrupt              the thread; a hint that may be set with no cause waiting
//	callBit       Call                   whoever empties the queue
//	doneBit       finish                 nobody
//
// Requests and stoppedBit share the word so that a suspender who sees both set
// knows that the thread cannot start running again.
const (
	requestMask  = 1<<28 - 1
	stoppedBit   = 1 << 28
	interruptBit = 1 << 29
	callBit      = 1 << 30
	doneBit      = 1 << 31
)

// A State says what a thread is doing.
type State int

// The states of a thread.
const (
	Unmanaged State = iota // Only in a listing: an OS thread that is not a Thread.
	Unstarted
	Running
	Blocked   // In Blocking, or in one of this module's waits.
	Suspended // Blocked or at a safe point, until it is resumed.
	Done
)

var stateNames = [...]string{"unmanaged", "unstarted", "running", "blocked", "suspended", "done"}

// String returns the state's name in lower case.
func (s State) String() string {
	if s < 0 || int(s) >= len(stateNames) {
		return fmt.Sprintf("State(%d)", int(s))
	}
	return stateNames[s]
}

// State returns what t was doing a moment ago.
func (t *Thread) State() State {
	switch word := t.word.Load(); {
	case word&doneBit != 0:
		return Done
	case t.host.Load() == nil:
		return Unstarted
	case t.granted.Load() > 0:
		return Suspended
	case word&stoppedBit != 0:
		return Blocked
	default:
		return Running
	}
}

// block makes the caller, t, count as stopped. It nests, and takes no lock.
func (t *Thread) block() {
	if t.blockDepth++; t.blockDepth == 1 {
		t.markStopped()
	}
}

func (t *Thread) markStopped() {
	if t.word.Or(stoppedBit)&requestMask != 0 {
		t.stopped.broadcast()
	}
}

// unblock undoes block, once nobody is asking t to stop.
func (t *Thread) unblock() {
	t.blockDepth--
	for {
		switch word := t.word.Load(); {
		case word&requestMask != 0:
			<-t.wake
		case t.blockDepth > 0 || t.word.CompareAndSwap(word, word&^stoppedBit):
			return
		}
	}
}

// honourRequests keeps the caller, t, stopped for as long as anybody asks.
func (t *Thread) honourRequests() {
	if t.word.Load()&requestMask != 0 {
		t.block()
		t.unblock()
	}
}

// notify wakes t to check its word. If t is not asleep, its next sleep ends at once.
func (t *Thread) notify() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// A signal wakes all who watch it. A broadcast takes no lock.
type signal struct {
	next atomic.Pointer[chan struct{}]
}

// watch returns a channel that the next broadcast closes. Check the awaited state after this call.
func (s *signal) watch() <-chan struct{} {
	for {
		if c := s.next.Load(); c != nil {
			return *c
		}
		c := make(chan struct{})
		if s.next.CompareAndSwap(nil, &c) {
			return c
		}
	}
}

func (s *signal) broadcast() {
	if c := s.next.Swap(nil); c != nil {
		close(*c)
	}
}
