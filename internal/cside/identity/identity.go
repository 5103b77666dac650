// Package identity names OS threads as the C side does, for a global section that is shared with C.
package identity

import (
	"runtime"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"github.com/threadcritical/threadcritical/internal/cside/threadlocal"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// A Thread is what the C side keeps for each OS thread. Only that thread uses it.
type Thread struct {
	// Identity is never 0, and no other thread ever has the same.
	Identity int64
	// PinnedAt is the level whose entry locked the goroutine to this thread, or 0.
	PinnedAt uint32
}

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

// KnownHolder returns [KnownThread] if owner holds its identity, and otherwise nil. The
// caller need not be locked to its thread.
func KnownHolder(owner *atomic.Int64) *Thread {
	return (*Thread)(threadlocal.FindEqual(&ThreadRecord, owner))
}

var joined atomic.Bool

// Global is [lockstate.GlobalSection] for a caller that may be the first to ask. Mach-O ignores
// the priorities of constructors, so there Go can start before the C side has found the shared section.
func Global() *lockstate.Global {
	if (runtime.GOOS == "darwin" || runtime.GOOS == "ios") && CurrentThread != nil && !joined.Load() {
		runtime.LockOSThread()
		CurrentThread()
		runtime.UnlockOSThread()
		joined.Store(true)
	}
	return lockstate.GlobalSection()
}
