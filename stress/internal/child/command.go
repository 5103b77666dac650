package child

import "time"

// An Actor is one of the child's threads.
type Actor int

// The actors. Contenders are the threads that get frozen; bystanders are the other waiters.
// The monitor never uses the lock: its heartbeat shows whether Go's runtime is still running.
const (
	Holder Actor = iota
	Contender
	Contender2
	Contender3
	Bystander
	Bystander2
	Monitor
	actors
)

// LockUsers lists the actors that use the lock.
var LockUsers = []Actor{Holder, Contender, Contender2, Contender3, Bystander, Bystander2}

func (a Actor) String() string {
	return [...]string{"holder", "contender", "contender 2", "contender 3", "bystander", "bystander 2", "monitor"}[a]
}

// An Op is something that an actor can be told to do.
type Op uint32

// The operations.
const (
	NewLock       Op = iota // replace the lock by a new one from the factory
	Acquire                 // try for the lock, and keep it
	Retry                   // try for the lock until that succeeds, and keep it
	Unlock                  // release it
	LockAndUnlock           // try for the lock, and release it at once
	Reenter                 // lock and unlock a lock that the actor holds
	Loop                    // lock and unlock Laps times, or until halted
	Heartbeat               // yield and sleep, which needs the scheduler and its timers
	DumpStacks              // record every actor's stack, which stops the world
	EnableGC                // let the garbage collector run
	DisableGC               // stop it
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

// A Command tells an actor what to do.
type Command struct {
	Op      Op
	Method  Method        // for Loop, the set to choose from
	Timeout time.Duration // for TryLockFor and LockContext; for Loop, the most to choose
	Laps    uint32
	Nest    bool // for Loop: take the lock a second time on each lap
	NoDelay bool // for Loop: do not pause between calls
}
