package child

import (
	"bytes"
	"context"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
)

// Sides holds the lock as each actor is to use it.
type Sides [actors]sync.Locker

// A subject is the lock of one trial, with the data that it guards.
type subject struct {
	sides   Sides
	guarded int
}

// useGuardedData reads or writes plain memory, as a user of the lock would. The race detector
// then reports a lock that does not order its holders. It sees no ordering in the actors'
// own signalling, since it ignores atomic operations on memory that Go did not allocate.
//
//go:noinline
func (s *subject) useGuardedData(reading bool) int {
	if !reading {
		s.guarded++
	}
	return s.guarded
}

// A server holds what the child's actors share.
type server struct {
	link     *link
	factory  func() Sides
	subject  atomic.Pointer[subject]
	headers  [actors]atomic.Pointer[[]byte] // how each actor's entry in a stack dump begins
	cancels  [actors]atomic.Pointer[context.CancelFunc]
	finished [actors]atomic.Uint32 // written after each command, for orderAfterActors
	stopping atomic.Bool
}

// ServeLock makes this process the child that its parent is waiting for, with actors that use
// locks from factory. It returns when the parent calls [Process.End]: let the process end then.
func ServeLock(factory func() Sides) {
	s := &server{factory: factory}
	serve(s.start)
	s.stop()
}

func (s *server) start(link *link) {
	s.link = link
	var ready sync.WaitGroup
	for actor := range actors {
		ready.Add(1)
		go s.runActor(actor, ready.Done)
	}
	ready.Wait()
}

// stop ends the actors, except those that are stuck in the lock.
func (s *server) stop() {
	s.stopping.Store(true)
	s.link.shared.halt.Store(1)
	for actor := range actors {
		sent := &s.link.shared.mailboxes[actor].sent
		sent.Add(1)
		s.link.wake(int(actor), sent)
	}
	s.orderAfterActors()
}

// orderAfterActors tells the race detector that the actors' finished commands happened before
// now. The parent has seen to that, but the detector cannot know.
func (s *server) orderAfterActors() {
	for actor := range actors {
		s.finished[actor].Load()
	}
}

func (s *server) runActor(actor Actor, ready func()) {
	runtime.LockOSThread()
	header, _, _ := bytes.Cut(debug.Stack(), []byte("["))
	s.headers[actor].Store(&header)
	p := &actorThread{server: s, actor: actor, mailbox: &s.link.shared.mailboxes[actor]}
	p.mailbox.thread.Store(uint32(threadID()))
	ready()
	p.serveCommands()
}

func (s *server) newLock() {
	s.orderAfterActors()
	first := s.subject.Swap(nil) == nil
	collectIfGrown()
	sides := s.factory()
	s.subject.Store(&subject{sides: sides})
	for _, actor := range LockUsers {
		s.link.shared.mailboxes[actor].methods.Store(uint32(methodsOf(sides[actor])))
	}
	if first {
		s.link.shared.unexercised.store(strings.Join(unexercised(sides[:len(LockUsers)]), "\n"))
	}
}

func (s *server) dumpStacks() {
	dump := make([]byte, 1<<20)
	for entry := range bytes.SplitSeq(dump[:runtime.Stack(dump, true)], []byte("\n\n")) {
		for actor := range actors {
			if mailbox := &s.link.shared.mailboxes[actor]; bytes.HasPrefix(entry, *s.headers[actor].Load()) {
				mailbox.stack.store(string(entry))
			}
		}
	}
}
