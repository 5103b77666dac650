// Package child runs a lock in a child process, on threads that a parent directs.
//
// Each actor is a goroutine locked to a thread of its own. It takes orders through
// shared memory and waits for them in the kernel, so that neither orders nor answers
// pass through a channel or mutex that the lock under test might be using too.
package child

import (
	"sync/atomic"
	"time"
)

// An Actor is one of the child's threads.
type Actor int

// The cast. Contenders are the threads that get frozen; bystanders are the other waiters.
// The canary never touches the lock: it shows whether Go's runtime is still running.
const (
	Holder Actor = iota
	Contender
	Contender2
	Contender3
	Bystander
	Bystander2
	Canary
	actors
)

// Players lists the actors that use the lock.
var Players = []Actor{Holder, Contender, Contender2, Contender3, Bystander, Bystander2}

func (a Actor) String() string {
	return [...]string{"holder", "contender", "contender 2", "contender 3", "bystander", "bystander 2", "canary"}[a]
}

// An Op is something that an actor can be told to do.
type Op uint32

// The orders.
const (
	NewLock      Op = iota // replace the lock by a new one from the factory
	Acquire                // try for the lock, and keep it
	Persist                // try for the lock until that succeeds, and keep it
	Unlock                 // let go of it
	Pass                   // try for the lock, and let go at once
	Reenter                // lock and unlock a lock that the actor holds
	Hammer                 // pass Laps times, or until halted
	Breathe                // yield and sleep, which needs the scheduler and its timers
	Dump                   // record every actor's stack, which stops the world
	CollectorOn            // let the garbage collector run
	CollectorOff           // stop it
)

// A Method is a way of asking for the lock. Methods are bits, and combine into sets.
type Method uint32

// The methods that a lock may have.
const (
	Lock Method = 1 << iota
	TryLock
	TryLockFor
	LockContext
)

// Each lists the methods in the set m.
func (m Method) Each() []Method {
	var each []Method
	for one := Lock; one <= LockContext; one <<= 1 {
		if m&one != 0 {
			each = append(each, one)
		}
	}
	return each
}

func (m Method) String() string {
	return map[Method]string{Lock: "Lock", TryLock: "TryLock", TryLockFor: "TryLockFor", LockContext: "LockContext"}[m]
}

// An Order tells an actor what to do.
type Order struct {
	Op      Op
	Method  Method        // for Hammer, the set to choose from
	Timeout time.Duration // for TryLockFor and LockContext; for Hammer, the most to choose
	Laps    uint32
	Nest    bool // for Hammer: take the lock a second time on each lap
	Brisk   bool // for Hammer: do not dawdle
}

// A board is the memory that parent and child share. It holds no pointers.
type board struct {
	ready   atomic.Uint32 // the actors are waiting for orders
	answers atomic.Uint32 // advanced with each answer; the parent waits on it
	halt    atomic.Uint32 // Hammer is to stop
	inside  atomic.Uint32 // one bit for each actor that has the lock
	overlap atomic.Uint32 // inside, when it last had two bits set
	begin   atomic.Uint64 // the address of callBegins in the child
	slots   [actors]slot
}

// A slot is one actor's part of the board. An order is numbered: the parent advances
// ordered, and the actor copies that number to taken, and then to done.
type slot struct {
	ordered, taken, done atomic.Uint32
	order                Order // written only while done == ordered

	thread  atomic.Uint32
	methods atomic.Uint32 // that the actor's side of the lock has
	early   atomic.Uint32 // a timed method that gave up before its time
	laps    atomic.Uint32
	longest atomic.Int64 // wait during the last Hammer

	stackSize atomic.Uint32
	stack     [8 << 10]byte
}

// Each actor is woken by the bell with its own number, and the parent by this one.
const parentBell = int(actors)
