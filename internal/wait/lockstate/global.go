package lockstate

import (
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"github.com/threadcritical/threadcritical/internal/cside/threadlocal"
)

// Global is the state of the global section: all that C must see of it. It
// holds no Go pointer. internal/cside/csource/threadcritical_state.h mirrors it.
type Global struct {
	Section Section

	// While the section belongs to a thread: the goroutine that entered it from Go, or 0.
	Goroutine atomic.Int64

	Sleep Sleep
}

// A Thread is what the C side keeps for each OS thread. Only that thread uses it.
type Thread struct {
	// Identity is never 0, and no other thread ever has the same.
	Identity int64
	// PinnedAt is the level whose entry locked the goroutine to this thread, or 0.
	PinnedAt uint32
}

// linked is nil, unless package cbridge is in the program. Then the linker makes it
// the C variable of this name, which is right before any initialiser has run.
//
//go:linkname linked threadcritical_linked
var linked *Global

// CurrentThread asks C for the record of the thread that the caller is locked to.
// It is nil unless package cbridge defines it, which it too does through the linker.
//
//go:linkname CurrentThread
var CurrentThread func() *Thread

// ThreadIdentity returns the Identity of [CurrentThread], and is nil whenever that is.
//
//go:linkname ThreadIdentity
var ThreadIdentity func() int64

// ThreadRecord is the C variable that holds each [Thread]. [CurrentThread] locates it.
var ThreadRecord threadlocal.Variable

// KnownThread is a quick [CurrentThread]. It may return nil, and does on a thread's first call.
func KnownThread() *Thread { return (*Thread)(threadlocal.Find(&ThreadRecord)) }

// KnownHolder returns [KnownThread] if that thread holds s, and otherwise nil. The
// caller need not be locked to its thread.
func (s *Section) KnownHolder() *Thread {
	return (*Thread)(threadlocal.FindEqual(&ThreadRecord, &s.owner))
}

var unlinked Global

// GlobalSection returns the state of the global section.
func GlobalSection() *Global {
	if linked != nil {
		return linked
	}
	return &unlinked
}

// IsGlobal reports whether l is the lock of the global section.
func (l *Lock) IsGlobal() bool { return l == &GlobalSection().Section.Lock }

// SharedWithC reports whether C code may hold l, and wait for it.
func (l *Lock) SharedWithC() bool { return linked != nil && l.IsGlobal() }
