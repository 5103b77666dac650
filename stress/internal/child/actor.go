package child

import (
	"context"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

type (
	tryLocker     interface{ TryLock() bool }
	timedLocker   interface{ TryLockFor(time.Duration) bool }
	contextLocker interface{ LockContext(context.Context) error }
)

func methodsOf(l sync.Locker) Method {
	methods := Lock
	if _, ok := l.(tryLocker); ok {
		methods |= TryLock
	}
	if _, ok := l.(timedLocker); ok {
		methods |= TryLockFor
	}
	if _, ok := l.(contextLocker); ok {
		methods |= LockContext
	}
	return methods
}

// callBegins and callEnds bracket each call of the lock, so that a tracer can find it.
//
//go:noinline
func callBegins() {}

//go:noinline
func callEnds() {}

// An actorThread is an actor, as the child sees it.
type actorThread struct {
	*server
	actor   Actor
	mailbox *mailbox
}

func (p actorThread) serveCommands() {
	// Reached only by a panic, which goes on to be reported, or by Goexit, which would pass unseen.
	defer func() {
		if reason := recover(); reason != nil {
			panic(reason)
		}
		panic("the lock called runtime.Goexit")
	}()
	for number := uint32(1); ; number++ {
		for p.mailbox.sent.Load() != number {
			p.link.wait(int(p.actor), &p.mailbox.sent, number-1, time.Hour)
		}
		p.execute(p.mailbox.command, number)
		p.mailbox.done.Store(number)
		p.link.notifyParent()
	}
}

func (p actorThread) execute(command Command, number uint32) {
	// Only now: a preemption that came due during the wait has taken effect on entry to this
	// function, and the parent must not take it for a sleep in the lock.
	p.mailbox.started.Store(number)
	switch command.Op {
	case NewLock:
		p.newLock()
	case Acquire:
		p.acquire(command.Method, command.Timeout)
	case Retry:
		for !p.acquire(command.Method, command.Timeout) {
			continue
		}
	case Unlock:
		p.unlock()
	case LockAndUnlock:
		if p.acquire(command.Method, command.Timeout) {
			p.unlock()
		}
	case Reenter:
		p.reenter(command.Method)
	case Loop:
		p.loop(command)
	case Heartbeat:
		runtime.Gosched()
		time.Sleep(time.Millisecond)
	case DumpStacks:
		p.dumpStacks()
	case EnableGC:
		debug.SetGCPercent(100)
	case DisableGC:
		debug.SetGCPercent(-1)
	}
}

func (p actorThread) lock() sync.Locker { return p.sides.Load()[p.actor] }

func (p actorThread) acquire(method Method, timeout time.Duration) bool {
	if !p.call(method, timeout) {
		return false
	}
	self := uint32(1) << p.actor
	if others := p.link.shared.holders.Or(self); others != 0 {
		p.link.shared.overlap.Store(others | self)
	}
	return true
}

// call calls one of the lock's methods, and reports whether it took the lock.
func (p actorThread) call(method Method, timeout time.Duration) (locked bool) {
	l := p.lock()
	switch method {
	case TryLock:
		l := l.(tryLocker)
		callBegins()
		locked = l.TryLock()
		callEnds()
	case TryLockFor:
		l, start := l.(timedLocker), time.Now()
		callBegins()
		locked = l.TryLockFor(timeout)
		callEnds()
		if !locked && tooEarly(timeout, timeout-time.Since(start)) {
			p.mailbox.early.Store(uint32(method))
		}
	case LockContext:
		l := l.(contextLocker)
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		callBegins()
		locked = l.LockContext(ctx) == nil
		callEnds()
		if deadline, _ := ctx.Deadline(); !locked && tooEarly(timeout, time.Until(deadline)) {
			p.mailbox.early.Store(uint32(method))
		}
	default:
		callBegins()
		l.Lock()
		callEnds()
		locked = true
	}
	return locked
}

// JudgedTimeout is the shortest timeout for which giving up early is noticed.
const JudgedTimeout = 40 * time.Millisecond

// tooEarly reports whether a wait gave up with more time left than a coarse clock can explain.
// On Windows, both the timer and the clock may be a tick of 16 ms out.
func tooEarly(timeout, left time.Duration) bool {
	return timeout >= JudgedTimeout && left > min(timeout/2, JudgedTimeout)
}

func (p actorThread) unlock() {
	l := p.lock()
	p.link.shared.holders.And(^(uint32(1) << p.actor))
	callBegins()
	l.Unlock()
	callEnds()
}

// reenter locks and unlocks a lock that the actor holds. It retries, so that a method that refuses the holder shows as a stall.
func (p actorThread) reenter(method Method) {
	for !p.call(method, time.Second) {
		time.Sleep(time.Millisecond)
	}
	p.lock().Unlock()
}

func (p actorThread) loop(command Command) {
	methods := (command.Method & Method(p.mailbox.methods.Load())).Each()
	var longest time.Duration
	for lap := uint32(0); lap < command.Laps && p.link.shared.halt.Load() == 0; lap++ {
		start := time.Now()
		if p.acquire(methods[rand.N(len(methods))], rand.N(command.Timeout+1)) {
			longest = max(longest, time.Since(start))
			if command.Nest {
				p.reenter(Lock)
			}
			command.randomDelay()
			p.unlock()
		}
		p.mailbox.laps.Add(1)
		command.randomDelay()
	}
	p.mailbox.longest.Store(int64(longest))
}

// randomDelay takes a varying time, so that waiters sometimes spin and sometimes sleep.
func (o Command) randomDelay() {
	switch n := rand.N(64); {
	case o.NoDelay:
	case n == 0:
		runtime.Gosched()
	case n < 16:
		for start := time.Now(); n > 0 && time.Since(start) < 2*time.Microsecond; n-- {
			continue
		}
	}
}
