package child

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// Variables that a parent puts in its child's environment.
const (
	callVariable = "THREADCRITICAL_STRESS_CHILD"
	linkVariable = "THREADCRITICAL_STRESS_LINK"
)

// Call returns the name under which this process was started by [Start], or "" if it was not.
func Call() string { return os.Getenv(callVariable) }

// A child keeps its main goroutine on the main thread, so that no other runs there.
// That thread cannot be traced: its stops would go to whoever is waiting for the process.
func init() {
	if Call() != "" {
		runtime.LockOSThread()
	}
}

// serve does what every kind of child needs. start sets the job going, and the parent is told
// that the child is ready once start has returned. serve returns when the parent calls
// [Process.End], and the caller must then let the process end.
func serve(start func(*link)) {
	link, err := joinLink(os.Getenv(linkVariable))
	if err != nil {
		fmt.Fprintln(os.Stderr, "stress: cannot reach the parent process:", err)
		os.Exit(1)
	}
	runtime.GOMAXPROCS(2 * int(actors)) // A frozen thread keeps its P, so have some to spare.
	defer stopGC()()

	link.shared.racesBefore.Store(uint32(raceCount()))
	link.shared.begin.Store(uint64(tracer.Address(callBegins)))
	start(link)
	link.shared.ready.Store(1)
	link.notifyParent()

	// The parent never writes: the read ends when the parent closes the pipe, or dies.
	_, _ = io.Copy(io.Discard, os.Stdin)
	// A clean-up may block on a lock that is stuck. Unlike a kill, Exit still writes out the coverage.
	time.AfterFunc(time.Duration(link.shared.endLimit.Load()), func() { os.Exit(exitTooSlow) })
}

// exitTooSlow is the exit code of a child that did not end in the time that it was given.
const exitTooSlow = 124

// noteRaces lets [Process.Race] know of the races that have been detected so far.
func (l *link) noteRaces() {
	if uint32(raceCount()) > l.shared.racesBefore.Load() {
		l.shared.raced.Store(1)
	}
}

// awaitCommand waits until the parent has sent actor the command with this number.
func (l *link) awaitCommand(actor Actor, number uint32) {
	// On Windows the race detector takes every system call for synchronisation with every other.
	// That would order the actors, and hide a lock that does not.
	for sent := &l.shared.mailboxes[actor].sent; sent.Load() == number-1; {
		withoutOrdering(func() { l.wait(int(actor), sent, number-1, time.Hour) })
	}
}

// finishCommand tells the parent that actor has carried out the command with this number.
func (l *link) finishCommand(actor Actor, number uint32) {
	l.noteRaces()
	l.shared.mailboxes[actor].done.Store(number)
	withoutOrdering(l.notifyParent)
}

// notifyParent tells the parent that something in the shared memory has changed.
func (l *link) notifyParent() {
	l.shared.changes.Add(1)
	l.wake(parentEvent, &l.shared.changes)
}
