// Package critical provides reentrant locks: [Section], and the one global
// section, after HotSpot's ThreadCritical.
//
// The global section needs no set-up, so it works from the variable initialisers
// of any package. Link package [github.com/threadcritical/threadcritical/critical/cabi]
// to share it with C, which can take it before Go's runtime has started.
package critical

import (
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
)

// Global returns the global section. Unlike any other, its first waiter sleeps
// in the operating system: on a futex, an Event or a pthread condition variable.
//
// It belongs to a goroutine, unless package cabi is linked. Then it belongs to an
// OS thread, and a goroutine stays locked to its thread while it holds it.
func Global() *Section {
	return (*Section)(unsafe.Pointer(&identity.Global().Section))
}

// Enter takes a level of the global section, waiting for as long as another holds it.
func Enter() { Global().Lock() }

// Leave gives up a level of the global section. It panics if the caller does not hold it.
func Leave() { Global().Unlock() }

// Do calls f while holding the global section. It leaves even if f panics or calls [runtime.Goexit].
func Do(f func()) { Global().Do(f) }
