package child

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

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
	// cancellable is the context of the current command if that is Cancellable, and otherwise nil.
	cancellable context.Context
}

// serveCommands returns when the server stops, or when the lock panics. A panic ends
// only this thread, so that the process can still clean up.
func (p *actorThread) serveCommands() {
	stopped := false
	defer func() {
		if !stopped {
			reason := recover()
			if reason == nil {
				reason = "the lock called runtime.Goexit"
			}
			p.mailbox.panic.store(fmt.Sprintf("panic: %v\n\n%s", reason, debug.Stack()))
			p.link.notifyParent()
		}
	}()
	for number := uint32(1); ; number++ {
		p.link.awaitCommand(p.actor, number)
		if stopped = p.stopping.Load(); stopped {
			runtime.UnlockOSThread()
			return
		}
		p.execute(p.mailbox.command, number)
		p.finished[p.actor].Store(number)
		p.link.finishCommand(p.actor, number)
	}
}

func (p *actorThread) execute(command Command, number uint32) {
	p.cancellable = nil
	if command.Cancellable {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		p.cancellable = ctx
		p.cancels[p.actor].Store(&cancel)
	}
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
	case Cancel:
		(*p.cancels[command.Target].Load())()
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

func (p *actorThread) lock() sync.Locker { return p.subject.Load().sides[p.actor] }

// acquire tries for the lock and, if it gets it, checks that no other actor should have kept it out.
func (p *actorThread) acquire(method Method, timeout time.Duration) bool {
	if !p.call(method, timeout) {
		return false
	}
	reading := method.In(ReadMethods)
	p.mailbox.reading.Store(reading)
	self := holderBit(p.actor, reading)
	others := p.link.shared.holders.Or(self)
	if reading {
		others &= writerBits
	}
	if others != 0 {
		p.link.shared.overlap.Store(others | self)
	}
	p.subject.Load().useGuardedData(reading)
	return true
}

// call calls one of the lock's methods, and reports whether it took the lock. Each
// call is written out, so that nothing but the lock runs between callBegins and callEnds.
func (p *actorThread) call(method Method, timeout time.Duration) (locked bool) {
	l, early := p.lock(), false
	switch method {
	case Lock:
		callBegins()
		l.Lock()
		callEnds()
		return true
	case RLock:
		l := l.(readLocker)
		callBegins()
		l.RLock()
		callEnds()
		return true
	case TryLock:
		l := l.(tryLocker)
		callBegins()
		locked = l.TryLock()
		callEnds()
	case TryRLock:
		l := l.(tryReadLocker)
		callBegins()
		locked = l.TryRLock()
		callEnds()
	case TryLockFor:
		l, start := l.(timedLocker), time.Now()
		callBegins()
		locked = l.TryLockFor(timeout)
		callEnds()
		early = tooEarly(timeout, timeout-time.Since(start))
	case TryRLockFor:
		l, start := l.(timedReadLocker), time.Now()
		callBegins()
		locked = l.TryRLockFor(timeout)
		callEnds()
		early = tooEarly(timeout, timeout-time.Since(start))
	case LockContext, RLockContext:
		locked, early = p.callWithContext(method, timeout)
	}
	if !locked && early {
		p.mailbox.early.Store(uint32(method))
	}
	return locked
}

// callWithContext calls a context method. early reports that it returned while its context had long to run.
func (p *actorThread) callWithContext(method Method, timeout time.Duration) (locked, early bool) {
	ctx := p.cancellable
	if ctx == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.Background(), timeout)
		defer cancel()
	}
	if method == LockContext {
		l := p.lock().(contextLocker)
		callBegins()
		locked = l.LockContext(ctx) == nil
		callEnds()
	} else {
		l := p.lock().(contextReadLocker)
		callBegins()
		locked = l.RLockContext(ctx) == nil
		callEnds()
	}
	if deadline, ok := ctx.Deadline(); ok {
		return locked, tooEarly(timeout, time.Until(deadline))
	}
	return locked, ctx.Err() == nil
}

// JudgedTimeout is the shortest timeout for which giving up early is noticed.
const JudgedTimeout = 40 * time.Millisecond

// tooEarly reports whether a wait gave up with more time left than a coarse clock can explain.
// On Windows, both the timer and the clock may be a tick of 16 ms out.
func tooEarly(timeout, left time.Duration) bool {
	return timeout >= JudgedTimeout && left > min(timeout/2, JudgedTimeout)
}

func (p *actorThread) unlock() {
	l := p.lock()
	p.link.shared.holders.And(^holderBits(p.actor))
	if p.mailbox.reading.Load() {
		l := l.(readLocker)
		callBegins()
		l.RUnlock()
		callEnds()
		return
	}
	callBegins()
	l.Unlock()
	callEnds()
}

// reenter locks and unlocks a lock that the actor holds. It retries, so that a method that refuses the holder shows as a stall.
func (p *actorThread) reenter(method Method) {
	for !p.call(method, time.Second) {
		time.Sleep(time.Millisecond)
	}
	p.lock().Unlock()
}

func (p *actorThread) loop(command Command) {
	methods := (command.Method & Method(p.mailbox.methods.Load())).Each()
	var longest time.Duration
	for lap := uint32(0); lap < command.Laps && p.link.shared.halt.Load() == 0; lap++ {
		start := time.Now()
		if p.acquire(methods[rand.N(len(methods))], rand.N(command.Timeout+1)) {
			longest = max(longest, time.Since(start))
			if command.Nest && !p.mailbox.reading.Load() {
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
