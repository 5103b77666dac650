package child

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// emulatorVariable names a program through which this executable must be started.
const emulatorVariable = "THREADCRITICAL_EXEC"

// startDirectory is noted before a test can change it, since the child repeats that change.
var startDirectory, _ = os.Getwd()

// A Process is the parent's handle on a process that has called, or will call, [Serve].
// Use it from one goroutine, locked to its thread: on Linux the child dies with that thread.
type Process struct {
	link   *link
	cmd    *exec.Cmd
	output excerpt
	exited chan struct{}
}

// Start runs this executable again with args. There, [Call] returns call.
// The error matches [errors.ErrUnsupported] on a system with no child processes.
func Start(call string, args []string) (*Process, error) {
	link, err := newLink()
	if err != nil {
		return nil, err
	}
	c := &Process{link: link, exited: make(chan struct{})}
	if err := c.start(call, args); err != nil {
		link.close()
		return nil, fmt.Errorf("starting the child process: %w", err)
	}
	return c, nil
}

func (c *Process) start(call string, args []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	line := append(append(strings.Fields(os.Getenv(emulatorVariable)), executable), args...)
	c.cmd = exec.Command(line[0], line[1:]...)
	c.cmd.Dir = startDirectory
	// Binding at load time keeps the dynamic linker out of a C lock's first call.
	c.cmd.Env = append(os.Environ(), callVariable+"="+call, linkVariable+"="+c.link.name, "LD_BIND_NOW=1")
	c.cmd.Stdout, c.cmd.Stderr = &c.output, &c.output
	c.cmd.WaitDelay = time.Second // A grandchild may keep the pipes open.
	if _, err := c.cmd.StdinPipe(); err != nil {
		return err
	}
	if err := c.link.start(c.cmd); err != nil {
		return err
	}
	go func() {
		_ = c.cmd.Wait() // Exit reports the state.
		close(c.exited)
	}()
	return nil
}

// Close kills the child and waits for it. Release any of its threads that are frozen first.
func (c *Process) Close() {
	_ = c.cmd.Process.Kill() // It may be dead already.
	<-c.exited
	c.link.close()
}

// Exit reports whether the child has ended, and how. It waits up to limit for that.
func (c *Process) Exit(limit time.Duration) (how string, exited bool) {
	if limit > 0 {
		select {
		case <-c.exited:
		case <-time.After(limit):
		}
	}
	select {
	case <-c.exited:
		return c.cmd.ProcessState.String(), true
	default:
		return "", false
	}
}

// Output returns the beginning and end of what the child has printed.
func (c *Process) Output() string { return c.output.String() }

// Ready reports whether the actors are waiting for orders.
func (c *Process) Ready() bool { return c.link.board.ready.Load() != 0 }

// Freezer returns the means to freeze the actors of a child that is ready.
func (c *Process) Freezer() *tracer.Process {
	return tracer.Open(c.cmd.Process.Pid, callBegins, callEnds, uintptr(c.link.board.begin.Load()))
}

// Wait waits until done reports true, for at most limit, and returns its last answer.
// It asks again each time that an actor finishes an order.
func (c *Process) Wait(limit time.Duration, done func() bool) bool {
	answers := &c.link.board.answers
	for start := time.Now(); ; {
		seen := answers.Load()
		if done() {
			return true
		}
		left := limit - time.Since(start)
		if left <= 0 {
			return false
		}
		c.link.wait(parentBell, answers, seen, left)
	}
}

func (c *Process) slot(a Actor) *slot { return &c.link.board.slots[a] }

// Tell gives an order to an actor that is idle.
func (c *Process) Tell(a Actor, order Order) {
	if !c.Idle(a) {
		panic("child: Tell: the " + a.String() + " is busy")
	}
	slot := c.slot(a)
	slot.order = order
	slot.ordered.Add(1)
	c.link.ring(int(a), &slot.ordered)
}

// Idle reports whether a has finished its last order.
func (c *Process) Idle(a Actor) bool { return c.slot(a).done.Load() == c.slot(a).ordered.Load() }

// Started reports whether a has begun its last order.
func (c *Process) Started(a Actor) bool { return c.slot(a).taken.Load() == c.slot(a).ordered.Load() }

// LastOrder returns the order that a was given last.
func (c *Process) LastOrder(a Actor) Order { return c.slot(a).order }

// Holds reports whether a has been granted the lock and has not begun to unlock it.
func (c *Process) Holds(a Actor) bool { return c.link.board.inside.Load()&(1<<a) != 0 }

// Overlap returns actors that have held the lock at the same time, if any have.
func (c *Process) Overlap() []Actor {
	var together []Actor
	for _, a := range Players {
		if c.link.board.overlap.Load()&(1<<a) != 0 {
			together = append(together, a)
		}
	}
	return together
}

// Early returns a method that has given up before its time when a called it, or 0.
func (c *Process) Early(a Actor) Method { return Method(c.slot(a).early.Load()) }

// Thread returns the system's id for a's thread.
func (c *Process) Thread(a Actor) int { return int(c.slot(a).thread.Load()) }

// Methods returns the methods of a's side of the lock.
func (c *Process) Methods(a Actor) Method { return Method(c.slot(a).methods.Load()) }

// Laps returns the number of laps that a has run under all Hammer orders.
func (c *Process) Laps(a Actor) uint32 { return c.slot(a).laps.Load() }

// LongestWait returns a's longest wait for the lock in the last Hammer that it finished.
func (c *Process) LongestWait(a Actor) time.Duration { return time.Duration(c.slot(a).longest.Load()) }

// Halt makes Hammer orders end after their current lap, or lets them run again.
func (c *Process) Halt(halt bool) {
	var word uint32
	if halt {
		word = 1
	}
	c.link.board.halt.Store(word)
}

// Stack returns a's stack at the last Dump, innermost call first.
func (c *Process) Stack(a Actor) []tracer.Frame {
	slot := c.slot(a)
	return parseStack(string(slot.stack[:slot.stackSize.Load()]))
}

// parseStack reads one goroutine's entry in a dump, as far as the first call of this package.
func parseStack(entry string) []tracer.Frame {
	var stack []tracer.Frame
	lines := strings.Split(entry, "\n")
	for i := 1; i+1 < len(lines); i += 2 {
		arguments := strings.LastIndexByte(lines[i], '(')
		position, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
		colon := strings.LastIndexByte(position, ':')
		if arguments < 0 || colon < 0 || strings.Contains(lines[i], "/stress/internal/child.") {
			break
		}
		line, _ := strconv.Atoi(position[colon+1:])
		stack = append(stack, tracer.Frame{Function: lines[i][:arguments], File: position[:colon], Line: line})
	}
	return stack
}
