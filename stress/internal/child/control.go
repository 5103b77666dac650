package child

import (
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

func (c *Process) mailbox(a Actor) *mailbox { return &c.link.shared.mailboxes[a] }

// Send gives a command to an actor that is idle.
func (c *Process) Send(a Actor, command Command) {
	if !c.Idle(a) {
		panic("child: Send: the " + a.String() + " is busy")
	}
	mailbox := c.mailbox(a)
	mailbox.command = command
	mailbox.sent.Add(1)
	c.link.wake(int(a), &mailbox.sent)
}

// Idle reports whether a has finished its last command.
func (c *Process) Idle(a Actor) bool { return c.mailbox(a).done.Load() == c.mailbox(a).sent.Load() }

// Started reports whether a has begun its last command.
func (c *Process) Started(a Actor) bool {
	return c.mailbox(a).started.Load() == c.mailbox(a).sent.Load()
}

// LastCommand returns the command that a was given last.
func (c *Process) LastCommand(a Actor) Command { return c.mailbox(a).command }

// Holds reports whether a has been granted the lock and has not begun to unlock it.
func (c *Process) Holds(a Actor) bool { return c.link.shared.holders.Load()&holderBits(a) != 0 }

// Reading reports whether a last took the lock for reading.
func (c *Process) Reading(a Actor) bool { return c.mailbox(a).reading.Load() }

// Overlap returns actors that have held the lock at the same time and should not have, if there are any.
func (c *Process) Overlap() (writers, readers []Actor) {
	together := c.link.shared.overlap.Load()
	for _, a := range LockUsers {
		if together&holderBit(a, false) != 0 {
			writers = append(writers, a)
		} else if together&holderBit(a, true) != 0 {
			readers = append(readers, a)
		}
	}
	return writers, readers
}

// Panic returns the message and stack of a panic that has ended an actor, or "".
func (c *Process) Panic() string {
	for a := range actors {
		if message := c.mailbox(a).panic.load(); message != "" {
			return message
		}
	}
	return ""
}

// Unexercised returns the signatures of the lock's methods that look like locking, and that no command calls.
func (c *Process) Unexercised() []string {
	return strings.FieldsFunc(c.link.shared.unexercised.load(), func(r rune) bool { return r == '\n' })
}

// Early returns a method that has given up before its time when a called it, or 0.
func (c *Process) Early(a Actor) Method { return Method(c.mailbox(a).early.Load()) }

// Thread returns the system's id for a's thread.
func (c *Process) Thread(a Actor) int { return int(c.mailbox(a).thread.Load()) }

// Methods returns the methods of a's side of the lock.
func (c *Process) Methods(a Actor) Method { return Method(c.mailbox(a).methods.Load()) }

// Laps returns the number of laps that a has run under all Loop commands.
func (c *Process) Laps(a Actor) uint32 { return c.mailbox(a).laps.Load() }

// LongestWait returns a's longest wait for the lock in the last Loop that it finished.
func (c *Process) LongestWait(a Actor) time.Duration {
	return time.Duration(c.mailbox(a).longest.Load())
}

// Halt makes Loop commands end after their current lap, or lets them run again.
func (c *Process) Halt(halt bool) {
	var word uint32
	if halt {
		word = 1
	}
	c.link.shared.halt.Store(word)
}

// Stack returns a's stack at the last DumpStacks, innermost call first.
func (c *Process) Stack(a Actor) []tracer.Frame {
	return parseStack(c.mailbox(a).stack.load())
}
