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
	return [...]string{"holder", "contender", "second contender", "third contender", "bystander", "second bystander", "monitor"}[a]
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
	Cancel                  // cancel the context of Target's Cancellable command
	Heartbeat               // yield and sleep, which needs the scheduler and its timers
	DumpStacks              // record every actor's stack, which stops the world
	EnableGC                // let the garbage collector run
	DisableGC               // stop it
)

// A Command tells an actor what to do.
type Command struct {
	Op          Op
	Method      Method        // for Loop, the set to choose from
	Timeout     time.Duration // for the timed methods; for Loop, the most to choose
	Cancellable bool          // for a context method: pass a context with no deadline, for Cancel to end
	Target      Actor         // for Cancel
	Laps        uint32
	Nest        bool // for Loop: a writer takes the lock a second time on each lap
	NoDelay     bool // for Loop: do not pause between calls
}

// How the monitor's replies measure time.
const (
	// However long one heartbeat takes, it counts as at most MaxBeat of waiting. So a stall
	// spans dozens of rounds of the child's scheduler, however busy or paused the machine is.
	MaxBeat = 20 * time.Millisecond
	// With nobody frozen, a heartbeat may be this late: the machine may be thrashing.
	MaxSilence = 10 * time.Second
)
