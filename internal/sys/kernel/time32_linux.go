//go:build 386 || arm || mips || mipsle

package kernel

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sysFutex is the old call unless the kernel was built without 32-bit time. It is the old
// one that is tried: Android 8 to 10 kill a process that tries futex_time64.
var sysFutex = func() uintptr {
	var word uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&word)), opWake|uintptr(Private), 1); errno == unix.ENOSYS {
		return unix.SYS_FUTEX_TIME64
	}
	return unix.SYS_FUTEX
}()

// timespec returns d in the layout that sysFutex reads, in room enough for either.
func timespec(d time.Duration) (t unix.KernelTimespec) {
	if sysFutex == unix.SYS_FUTEX_TIME64 {
		return unix.KernelTimespec{Sec: int64(d / time.Second), Nsec: int64(d % time.Second)}
	}
	*(*unix.Timespec)(unsafe.Pointer(&t)) = unix.NsecToTimespec(int64(d))
	return t
}
