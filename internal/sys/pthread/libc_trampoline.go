//go:build darwin || openbsd

package pthread

import (
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/threadcritical/threadcritical/internal/sys/blocking"
)

// libc_trampoline.s sets each variable to the address of a jump to the C function.
var mutexInit, mutexDestroy, mutexTryLock, mutexUnlock, condInit, condSignal, condTimedWait uintptr

//go:linkname syscall6 syscall.syscall6
//go:uintptrescapes
func syscall6(function, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:uintptrescapes
func call(function *uintptr, a, b, c uintptr) int32 {
	code, _, _ := syscall6(*function, a, b, c, 0, 0, 0)
	return int32(code)
}

//go:uintptrescapes
func sleep(function *uintptr, a, b, c uintptr) int32 {
	return int32(blocking.Call(*function, a, b, c, 0))
}
