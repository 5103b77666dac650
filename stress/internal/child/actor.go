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

// A performer is an actor, as the child sees it.
type performer struct {
	*company
	actor Actor
	slot  *slot
}

func (p performer) obeyOrders() {
	// Reached only by a panic, which goes on to be reported, or by Goexit, which would pass unseen.
	defer func() {
		if reason := recover(); reason != nil {
			panic(reason)
		}
		panic("the lock called runtime.Goexit")
	}()
	for number := uint32(1); ; number++ {
		for p.slot.ordered.Load() != number {
			p.link.wait(int(p.actor), &p.slot.ordered, number-1, time.Hour)
		}
		p.obey(p.slot.order, number)
		p.slot.done.Store(number)
		p.link.answer()
	}
}

func (p performer) obey(order Order, number uint32) {
	// Only now: a preemption that came due during the wait has taken effect on entry to this
	// function, and the parent must not take it for a sleep in the lock.
	p.slot.taken.Store(number)
	switch order.Op {
	case NewLock:
		p.newLock()
	case Acquire:
		p.acquire(order.Method, order.Timeout)
	case Persist:
		for !p.acquire(order.Method, order.Timeout) {
			continue
		}
	case Unlock:
		p.unlock()
	case Pass:
		if p.acquire(order.Method, order.Timeout) {
			p.unlock()
		}
	case Reenter:
		p.reenter(order.Method)
	case Hammer:
		p.hammer(order)
	case Breathe:
		runtime.Gosched()
		time.Sleep(time.Millisecond)
	case Dump:
		p.dumpStacks()
	case CollectorOn:
		debug.SetGCPercent(100)
	case CollectorOff:
		debug.SetGCPercent(-1)
	}
}

func (p performer) lock() sync.Locker { return p.sides.Load()[p.actor] }

func (p performer) acquire(method Method, timeout time.Duration) bool {
	if !p.ask(method, timeout) {
		return false
	}
	self := uint32(1) << p.actor
	if others := p.link.board.inside.Or(self); others != 0 {
		p.link.board.overlap.Store(others | self)
	}
	return true
}

// ask calls one of the lock's methods, and reports whether it took the lock.
func (p performer) ask(method Method, timeout time.Duration) (locked bool) {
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
			p.slot.early.Store(uint32(method))
		}
	case LockContext:
		l := l.(contextLocker)
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		callBegins()
		locked = l.LockContext(ctx) == nil
		callEnds()
		if deadline, _ := ctx.Deadline(); !locked && tooEarly(timeout, time.Until(deadline)) {
			p.slot.early.Store(uint32(method))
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

func (p performer) unlock() {
	l := p.lock()
	p.link.board.inside.And(^(uint32(1) << p.actor))
	callBegins()
	l.Unlock()
	callEnds()
}

// reenter insists, so that a method that refuses the holder shows as a stall.
func (p performer) reenter(method Method) {
	for !p.ask(method, time.Second) {
		time.Sleep(time.Millisecond)
	}
	p.lock().Unlock()
}

func (p performer) hammer(order Order) {
	methods := (order.Method & Method(p.slot.methods.Load())).Each()
	var longest time.Duration
	for lap := uint32(0); lap < order.Laps && p.link.board.halt.Load() == 0; lap++ {
		start := time.Now()
		if p.acquire(methods[rand.N(len(methods))], rand.N(order.Timeout+1)) {
			longest = max(longest, time.Since(start))
			if order.Nest {
				p.reenter(Lock)
			}
			order.dawdle()
			p.unlock()
		}
		p.slot.laps.Add(1)
		order.dawdle()
	}
	p.slot.longest.Store(int64(longest))
}

// dawdle takes a varying time, so that waiters sometimes spin and sometimes sleep.
func (o Order) dawdle() {
	switch n := rand.N(64); {
	case o.Brisk:
	case n == 0:
		runtime.Gosched()
	case n < 16:
		for start := time.Now(); n > 0 && time.Since(start) < 2*time.Microsecond; n-- {
			continue
		}
	}
}
