//go:build solaris || aix

package pthread

import (
	"syscall"
	"unsafe"
)

//go:linkname mutexInit libc_pthread_mutex_init
//go:linkname mutexDestroy libc_pthread_mutex_destroy
//go:linkname mutexTryLock libc_pthread_mutex_trylock
//go:linkname mutexUnlock libc_pthread_mutex_unlock
//go:linkname condInit libc_pthread_cond_init
//go:linkname condSignal libc_pthread_cond_signal
//go:linkname condTimedWait libc_pthread_cond_timedwait
//go:linkname condAttrInit libc_pthread_condattr_init
//go:linkname condAttrSetClock libc_pthread_condattr_setclock
//go:linkname condAttrDestroy libc_pthread_condattr_destroy

// The linker puts each variable at the address of the C function.
var (
	mutexInit, mutexDestroy, mutexTryLock, mutexUnlock uintptr
	condInit, condSignal, condTimedWait                uintptr
	condAttrInit, condAttrSetClock, condAttrDestroy    uintptr
)

// libc_sysv.s forwards these to package syscall. The first gives the P away.
func callBlocking(function, count, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)
func callBrief(function, count, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:uintptrescapes
func call(function *uintptr, a, b, c uintptr) int32 {
	code, _, _ := callBrief(uintptr(unsafe.Pointer(function)), 3, a, b, c, 0, 0, 0)
	return int32(code)
}

//go:uintptrescapes
func sleep(function *uintptr, a, b, c uintptr) int32 {
	code, _, _ := callBlocking(uintptr(unsafe.Pointer(function)), 3, a, b, c, 0, 0, 0)
	return int32(code)
}
