package lockstate

import (
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

// Global is the state of the global section: all that C must see of it. It
// holds no Go pointer. internal/cside/csource/threadcritical_state.h mirrors it.
type Global struct {
	Section Section

	// While the section belongs to a thread: the goroutine that entered it from Go, or 0.
	Goroutine atomic.Int64

	Sleep Sleep
}

// linked is nil, unless package cbridge is in the program. Then the linker makes it
// the C variable of this name, which is right before any initialiser has run.
//
//go:linkname linked threadcritical_linked
var linked *Global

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
