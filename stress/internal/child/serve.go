package child

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// Variables that a parent puts in its child's environment.
const (
	callVariable = "THREADCRITICAL_STRESS_CHILD"
	linkVariable = "THREADCRITICAL_STRESS_LINK"
)

// Call returns the name under which this process was started by [Start], or "" if it was not.
func Call() string { return os.Getenv(callVariable) }

// Sides holds the lock as each actor is to use it.
type Sides [actors]sync.Locker

// A company is what the child's actors share.
type company struct {
	link    *link
	factory func() Sides
	sides   atomic.Pointer[Sides]
	headers [actors]atomic.Pointer[[]byte] // how each actor's entry in a stack dump begins
}

// Serve makes this process the child that its parent is waiting for. It does not return.
func Serve(factory func() Sides) {
	link, err := joinLink(os.Getenv(linkVariable))
	if err != nil {
		fmt.Fprintln(os.Stderr, "stress: cannot reach the parent process:", err)
		os.Exit(1)
	}
	// A frozen thread keeps its P and would hold up a collection, so have Ps to spare and no collector.
	runtime.GOMAXPROCS(2 * int(actors))
	debug.SetMemoryLimit(1<<63 - 1)
	debug.SetGCPercent(-1)

	c := &company{link: link, factory: factory}
	var ready sync.WaitGroup
	for actor := range actors {
		ready.Add(1)
		go c.perform(actor, ready.Done)
	}
	ready.Wait()
	link.board.begin.Store(uint64(tracer.Address(callBegins)))
	link.board.ready.Store(1)
	link.answer()

	// The parent never writes: the read ends when the parent does, however that happens.
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func (c *company) perform(actor Actor, ready func()) {
	runtime.LockOSThread()
	if threadID() == os.Getpid() {
		// The stops of a traced main thread would go to whoever is waiting for the process.
		go c.perform(actor, ready)
		select {}
	}
	header, _, _ := bytes.Cut(debug.Stack(), []byte("["))
	c.headers[actor].Store(&header)
	p := performer{c, actor, &c.link.board.slots[actor]}
	p.slot.thread.Store(uint32(threadID()))
	ready()
	p.obeyOrders()
}

func (c *company) newLock() {
	sides := c.factory()
	c.sides.Store(&sides)
	for _, actor := range Players {
		c.link.board.slots[actor].methods.Store(uint32(methodsOf(sides[actor])))
	}
}

func (c *company) dumpStacks() {
	dump := make([]byte, 1<<20)
	for entry := range bytes.SplitSeq(dump[:runtime.Stack(dump, true)], []byte("\n\n")) {
		for actor := range actors {
			if slot := &c.link.board.slots[actor]; bytes.HasPrefix(entry, *c.headers[actor].Load()) {
				slot.stackSize.Store(uint32(copy(slot.stack[:], entry)))
			}
		}
	}
}

// answer tells the parent that something on the board has changed.
func (l *link) answer() {
	l.board.answers.Add(1)
	l.ring(parentBell, &l.board.answers)
}
