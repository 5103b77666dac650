// Package child starts this executable again, runs the code under test there, and lets
// the parent direct the threads that run it.
//
// Each such thread is an actor: a goroutine locked to a thread of its own. It takes commands
// through shared memory and waits for them in the kernel, so that neither commands nor
// replies pass through a channel or mutex that the code under test might be using too.
package child

import "sync/atomic"

// shared is the memory that parent and child both map. It holds no pointers.
type shared struct {
	ready       atomic.Uint32 // the child is waiting for commands
	changes     atomic.Uint32 // counts the child's notifications; the parent waits on it
	endLimit    atomic.Int64  // the time that the child has to end by itself
	racesBefore atomic.Uint32 // data races that were detected before the child was ready
	raced       atomic.Uint32 // one has been detected since

	halt      atomic.Uint32 // Loop commands are to stop
	holders   atomic.Uint32 // a holderBit for each actor that has the lock
	overlap   atomic.Uint32 // holders, when it last showed a breach of exclusion
	begin     atomic.Uint64 // the address of callBegins in the child
	mailboxes [actors]mailbox
	body      bodyShared

	unexercised text // the lock's methods that no actor calls, one to a line
}

// A mailbox is one actor's part of the shared memory. Commands are numbered: the parent
// advances sent, and the actor copies that number to started, and then to done.
type mailbox struct {
	sent, started, done atomic.Uint32
	command             Command // written only while done == sent

	thread  atomic.Uint32 // the system's id for the actor's thread
	methods atomic.Uint32 // the set that the actor's side of the lock has
	reading atomic.Bool   // the actor last took the lock for reading
	early   atomic.Uint32 // a timed method that gave up before its time
	laps    atomic.Uint32 // iterations of all Loop commands so far
	longest atomic.Int64  // the longest wait for the lock in the last Loop

	stack text // the actor's entry in the last stack dump
	panic text // the panic that ended the actor
}

// A text is a string in shared memory. One that is too long is cut.
type text struct {
	size  atomic.Uint32
	bytes [8 << 10]byte
}

func (t *text) store(s string) { t.size.Store(uint32(copy(t.bytes[:], s))) }
func (t *text) load() string   { return string(t.bytes[:t.size.Load()]) }

// The holders of the lock are a set of bits: the writers', and above them the readers'.
const writerBits = uint32(1)<<actors - 1

func holderBit(a Actor, reading bool) uint32 {
	if reading {
		a += actors
	}
	return 1 << a
}

// holderBits returns both of a's bits.
func holderBits(a Actor) uint32 { return holderBit(a, false) | holderBit(a, true) }

// Where there is no futex, each actor sleeps on the event with its own number, and the parent on this one.
const parentEvent = int(actors)
