package child

import (
	"bytes"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// Sides holds the lock as each actor is to use it.
type Sides [actors]sync.Locker

// A server holds what the child's actors share.
type server struct {
	link    *link
	factory func() Sides
	sides   atomic.Pointer[Sides]
	headers [actors]atomic.Pointer[[]byte] // how each actor's entry in a stack dump begins
}

// ServeLock makes this process the child that its parent is waiting for, with actors that
// use locks from factory. It does not return.
func ServeLock(factory func() Sides) {
	serve(func(link *link) {
		s := &server{link: link, factory: factory}
		var ready sync.WaitGroup
		for actor := range actors {
			ready.Add(1)
			go s.runActor(actor, ready.Done)
		}
		ready.Wait()
		link.shared.begin.Store(uint64(tracer.Address(callBegins)))
	})
}

func (s *server) runActor(actor Actor, ready func()) {
	runtime.LockOSThread()
	if threadID() == os.Getpid() {
		// The stops of a traced main thread would go to whoever is waiting for the process.
		go s.runActor(actor, ready)
		select {}
	}
	header, _, _ := bytes.Cut(debug.Stack(), []byte("["))
	s.headers[actor].Store(&header)
	p := actorThread{s, actor, &s.link.shared.mailboxes[actor]}
	p.mailbox.thread.Store(uint32(threadID()))
	ready()
	p.serveCommands()
}

func (s *server) newLock() {
	sides := s.factory()
	s.sides.Store(&sides)
	for _, actor := range LockUsers {
		s.link.shared.mailboxes[actor].methods.Store(uint32(methodsOf(sides[actor])))
	}
}

func (s *server) dumpStacks() {
	dump := make([]byte, 1<<20)
	for entry := range bytes.SplitSeq(dump[:runtime.Stack(dump, true)], []byte("\n\n")) {
		for actor := range actors {
			if mailbox := &s.link.shared.mailboxes[actor]; bytes.HasPrefix(entry, *s.headers[actor].Load()) {
				mailbox.stackSize.Store(uint32(copy(mailbox.stack[:], entry)))
			}
		}
	}
}
