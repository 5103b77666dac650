package pthread

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

//go:cgo_import_dynamic libc_pthread_mutex_init pthread_mutex_init "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_mutex_destroy pthread_mutex_destroy "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_mutex_trylock pthread_mutex_trylock "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_mutex_unlock pthread_mutex_unlock "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_cond_init pthread_cond_init "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_cond_signal pthread_cond_signal "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_cond_timedwait pthread_cond_timedwait "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_condattr_init pthread_condattr_init "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_condattr_setclock pthread_condattr_setclock "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_pthread_condattr_destroy pthread_condattr_destroy "libpthread.a/shr_xpg5_64.o"
//go:cgo_import_dynamic libc_clock_gettime clock_gettime "libc.a/shr_64.o"

//go:linkname clockGetTime libc_clock_gettime
var clockGetTime uintptr

// Now reads CLOCK_MONOTONIC, as C does. Go's own clock is not that one here.
func Now() time.Duration {
	var now unix.Timespec
	call(&clockGetTime, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}
