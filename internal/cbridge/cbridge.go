package cbridge

/*
#cgo pthread CFLAGS: -DTHREADCRITICAL_PTHREAD
#include "../csource/threadcritical_state.h"

#ifdef _WIN32
extern unsigned long _tls_index;
static uint32_t tls_module(void) { return _tls_index; }
#else
static uint32_t tls_module(void) { return 0; }
#endif

static void do_nothing(void) {}
*/
import "C"

import (
	"sync/atomic"
	"unsafe"

	// Importing the sources has them vendored, and this package rebuilt when they change.
	_ "github.com/threadcritical/threadcritical/internal/csource"
	"github.com/threadcritical/threadcritical/internal/lockstate"
	"github.com/threadcritical/threadcritical/internal/threadlocal"
)

// Naming the C variable makes the linker use it for lockstate's variable of that name.
var _ = &C.threadcritical_linked

// The initialisers of these are constants, so the linker applies them. Nothing
// that they reach may depend on this package having been initialised.
var (
	//go:linkname currentThread github.com/threadcritical/threadcritical/internal/lockstate.CurrentThread
	currentThread = findThread

	//go:linkname threadIdentity github.com/threadcritical/threadcritical/internal/lockstate.ThreadIdentity
	threadIdentity = func() int64 { return findThread().Identity }

	//go:linkname visitC github.com/threadcritical/threadcritical/internal/lockstate.visitC
	visitC = func() { C.do_nothing() }
)

// Where every thread's record is, once one thread has asked C for its own.
var (
	module atomic.Uint32
	offset atomic.Uintptr // From threadlocal.Base; 0 until it is known.
)

func findThread() *lockstate.Thread {
	if distance := offset.Load(); distance != 0 {
		if thread := (*lockstate.Thread)(unsafe.Add(threadlocal.Base(module.Load()), distance)); thread.Identity != 0 {
			return thread
		}
	}
	return askForThread()
}

func askForThread() *lockstate.Thread {
	thread := unsafe.Pointer(C.threadcritical_thread())
	if threadlocal.Supported && offset.Load() == 0 {
		module.Store(uint32(C.tls_module()))
		offset.Store(uintptr(thread) - uintptr(threadlocal.Base(module.Load())))
	}
	return (*lockstate.Thread)(thread)
}
