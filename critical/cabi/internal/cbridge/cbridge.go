package cbridge

/*
#cgo pthread CFLAGS: -DTHREADCRITICAL_PTHREAD
#include "../../../../internal/cside/csource/threadcritical_state.h"

struct found {
	void *thread;
	uint32_t module;
};

static struct found find_thread(void) {
	struct found found = {threadcritical_thread(), 0};
#ifdef _WIN32
	extern unsigned long _tls_index;
	found.module = _tls_index;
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
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Naming the C variable makes the linker use it for lockstate's variable of that name.
func _() { _ = C.threadcritical_linked }

// The initialisers of these are constants, so the linker applies them. Nothing
// that they reach may depend on this package having been initialised.
var (
	//go:linkname currentThread github.com/threadcritical/threadcritical/internal/wait/lockstate.CurrentThread
	currentThread = askForThread

	//go:linkname threadIdentity github.com/threadcritical/threadcritical/internal/wait/lockstate.ThreadIdentity
	threadIdentity = func() int64 { return askForThread().Identity }

	//go:linkname visitC github.com/threadcritical/threadcritical/internal/wait/lockstate.visitC
	visitC = func() { C.do_nothing() }
)

func askForThread() *lockstate.Thread {
	found := C.find_thread()
	lockstate.ThreadRecord.Locate(found.thread, uint32(found.module))
	return (*lockstate.Thread)(found.thread)
}
