package child

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
)

// Variables that a parent puts in its child's environment.
const (
	callVariable = "THREADCRITICAL_STRESS_CHILD"
	linkVariable = "THREADCRITICAL_STRESS_LINK"
)

// Call returns the name under which this process was started by [Start], or "" if it was not.
func Call() string { return os.Getenv(callVariable) }

// serve does what every kind of child needs. start sets the job going, and the parent is told
// that the child is ready once start has returned. serve does not return.
func serve(start func(*link)) {
	link, err := joinLink(os.Getenv(linkVariable))
	if err != nil {
		fmt.Fprintln(os.Stderr, "stress: cannot reach the parent process:", err)
		os.Exit(1)
	}
	// A frozen thread keeps its P and would hold up a collection, so have Ps to spare and no collector.
	runtime.GOMAXPROCS(2 * int(actors))
	debug.SetMemoryLimit(1<<63 - 1)
	debug.SetGCPercent(-1)

	start(link)
	link.shared.ready.Store(1)
	link.notifyParent()

	// The parent never writes: the read ends when the parent does, however that happens.
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

// notifyParent tells the parent that something in the shared memory has changed.
func (l *link) notifyParent() {
	l.shared.changes.Add(1)
	l.wake(parentEvent, &l.shared.changes)
}
