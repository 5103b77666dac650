//go:build openbsd || solaris || aix || (linux && pthread)

package pthread

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Init makes c a condition variable that ignores steps of the wall clock.
func (c *Cond) Init() error {
	attributes := new([2]uint64) // Room for a pthread_condattr_t.
	code := call(&condAttrInit, uintptr(unsafe.Pointer(attributes)), 0, 0)
	if code != 0 {
		return asError(code)
	}
	if code = call(&condAttrSetClock, uintptr(unsafe.Pointer(attributes)), unix.CLOCK_MONOTONIC, 0); code == 0 {
		code = call(&condInit, uintptr(unsafe.Pointer(c)), uintptr(unsafe.Pointer(attributes)), 0)
	}
	call(&condAttrDestroy, uintptr(unsafe.Pointer(attributes)), 0, 0)
	return asError(code)
}

// WaitUntil releases m, sleeps until a signal or until [Now] reaches deadline, and
// takes m again. It may return early. It reports false if it could not wait at all.
func (c *Cond) WaitUntil(m *Mutex, t *Timeout, deadline time.Duration) bool {
	*(*unix.Timespec)(unsafe.Pointer(t)) = unix.NsecToTimespec(int64(deadline))
	return c.wait(m, t)
}
