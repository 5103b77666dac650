package cbridge

/*
#cgo pthread CFLAGS: -DTHREADCRITICAL_PTHREAD
#include "../../../../internal/cside/csource/threadcritical_state.h"

#if defined(__linux__) && !defined(__GLIBC__)
#include <link.h>
#include <sys/auxv.h>
#endif

struct found {
	void *thread;
	uint32_t module;
	uint32_t fixed; // Whether every thread's record is at the same offset, as package threadlocal needs.
};

static struct found find_thread(void) {
	struct found found = {threadcritical_thread(), 0, 1};
#ifdef _WIN32
	extern unsigned long _tls_index;
	found.module = _tls_index;
#elif defined(__linux__) && !defined(__GLIBC__)
	// Without the initial-exec model, only the program's own thread-locals are sure to be fixed.
	extern const ElfW(Ehdr) __ehdr_start TCRIT_HIDDEN;
	found.fixed = getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
#endif
	return found;
}

static void do_nothing(void) {}
*/
import "C"

import (
	_ "unsafe" // for go:linkname

	// Importing the sources has them vendored, and this package rebuilt when they change.
	_ "github.com/threadcritical/threadcritical/internal/cside/csource"
	"github.com/threadcritical/threadcritical/internal/cside/identity"
)

// Naming the C variable makes the linker use it for lockstate's variable of that name.
func _() { _ = C.threadcritical_linked }

// The initialisers of these are constants, so the linker applies them. Nothing
// that they reach may depend on this package having been initialised.
var (
	//go:linkname currentThread github.com/threadcritical/threadcritical/internal/cside/identity.CurrentThread
	currentThread = askForThread

	//go:linkname threadIdentity github.com/threadcritical/threadcritical/internal/cside/identity.ThreadIdentity
	threadIdentity = func() int64 { return askForThread().Identity }

	//go:linkname visitC github.com/threadcritical/threadcritical/internal/cside/identity.visitC
	visitC = func() { C.do_nothing() }
)

func askForThread() *identity.Thread {
	found := C.find_thread()
	if found.fixed != 0 {
		identity.ThreadRecord.Locate(found.thread, uint32(found.module))
	}
	return (*identity.Thread)(found.thread)
}
