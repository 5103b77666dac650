//go:build native

package main

/*
#cgo CXXFLAGS: -std=c++17
#cgo LDFLAGS: -lnsync
#cgo pkg-config: absl_synchronization

#include <nsync_mu.h>

void *abseil_new(void);
void abseil_lock(void *);
int abseil_try_lock(void *);
void abseil_unlock(void *);
*/
import "C"

import (
	"sync"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/testkit/nativelock"
	"github.com/threadcritical/threadcritical/internal/testkit/scoreboard"
)

// Their C memory is never freed: it is a few bytes a trial, in a child that soon ends.
var nativeLocks = []scoreboard.Lock{
	{Name: "glibc", New: func() sync.Locker { return new(nativelock.Mutex) }},
	{Name: "nsync", New: newNsync},
	{Name: "Abseil", New: func() sync.Locker { return abseil{C.abseil_new()} }},
}

type nsync struct{ mu *C.nsync_mu }

func newNsync() sync.Locker {
	mu := (*C.nsync_mu)(C.malloc(C.sizeof_nsync_mu))
	C.nsync_mu_init(mu)
	return nsync{mu}
}

func (l nsync) Lock()         { C.nsync_mu_lock(l.mu) }
func (l nsync) TryLock() bool { return C.nsync_mu_trylock(l.mu) != 0 }
func (l nsync) Unlock()       { C.nsync_mu_unlock(l.mu) }

type abseil struct{ mu unsafe.Pointer }

func (l abseil) Lock()         { C.abseil_lock(l.mu) }
func (l abseil) TryLock() bool { return C.abseil_try_lock(l.mu) != 0 }
func (l abseil) Unlock()       { C.abseil_unlock(l.mu) }
