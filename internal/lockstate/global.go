package lockstate

import (
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

// Global is the state of the global section: all that C must see of it. It
// holds no Go pointer.
type Global struct {
	Section Section

	// While the section belongs to a thread:
	Goroutine atomic.Int64 // The goroutine that entered it from Go, or 0.
	Pins      uint32       // Levels entered from Go, each of which locked the goroutine to the thread.
	_         uint32

	Sleep Sleep
}

// linked is defined by package critical/cabi, as the address of the C side's
// state. The linker settles it, so it is right before any initialiser has run.
//
//go:linkname linked
var linked *Global

// ThreadIdentity returns a number for the calling OS thread that C agrees on
// and that no other thread ever has. Package critical/cabi defines it, as it does linked.
//
//go:linkname ThreadIdentity
var ThreadIdentity func() int64

var (
	unlinked   Global
	globalRoom Room
)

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
