package thread

import (
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

// A host is the goroutine and OS thread that a Thread runs on.
type host struct {
	goroutine int64
	osid      int64
	owner     int64 // What the global section records as its holder.
}

func callerAsHost() *host {
	h := &host{goroutine: goroutine.ID(), osid: osthread.Self()}
	h.owner = h.goroutine
	if identity.ThreadIdentity != nil {
		h.owner = identity.ThreadIdentity()
	}
	return h
}

// globalDepth returns how many levels of the global section h holds.
func (h *host) globalDepth() int {
	if owner, depth := lockstate.GlobalSection().Section.Holder(); owner == h.owner {
		return depth
	}
	return 0
}

var (
	// registry holds the live threads by goroutine id. Once something has been
	// stored in it, Load takes no lock, which the locks' waiters rely on.
	registry sync.Map

	// finishedHolder is the started thread, if any, that finished while it held the global section.
	// It stays listed, to explain why nobody can take the section again. An attached
	// thread is not recorded: its goroutine lives on, and may still unlock.
	finishedHolder atomic.Pointer[Thread]

	finderSet sync.Once
)

// Current returns the caller's thread, or nil on any other goroutine, which includes
// the goroutines that a thread starts and its [iter.Pull] iterators.
func Current() *Thread {
	found, _ := registry.Load(goroutine.ID())
	t, _ := found.(*Thread)
	return t
}

func register(t *Thread) {
	registry.Store(t.host.Load().goroutine, t)
	finderSet.Do(func() { managed.SetFinder(findManaged) })
}

func unregister(t *Thread) {
	if h := t.host.Load(); h != nil {
		registry.Delete(h.goroutine)
	}
}

// A managedThread is a Thread as the slow paths of the locks see it.
type managedThread Thread

func findManaged() managed.Thread {
	if t := Current(); t != nil {
		return (*managedThread)(t)
	}
	return nil
}

func (h *managedThread) Block()          { (*Thread)(h).block() }
func (h *managedThread) Unblock()        { (*Thread)(h).unblock() }
func (h *managedThread) Suspended() bool { return h.word.Load()&requestMask != 0 }

// mustBeCaller panics unless the caller runs on t. An iterator that t pulls from
// does: it is another goroutine, but takes turns with t on t's OS thread.
func (t *Thread) mustBeCaller(call string) {
	t.mustBeMade(call)
	if t.word.Load()&doneBit != 0 {
		panic(t.fail(call, ErrFinished).Error())
	}
	h := t.host.Load()
	if h == nil || h.goroutine != goroutine.ID() && (h.osid == 0 || h.osid != osthread.Self()) {
		panic(t.String() + ": " + call + ": called from another goroutine")
	}
}
