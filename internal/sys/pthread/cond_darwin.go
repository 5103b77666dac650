package pthread

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Init makes c a default condition variable.
func (c *Cond) Init() error { return asError(call(&condInit, uintptr(unsafe.Pointer(c)), 0, 0)) }

// WaitUntil releases m, sleeps until a signal or until [Now] reaches deadline, and
// takes m again. It may return early. It reports false if it could not wait at all.
//
// Absolute deadlines follow the wall clock here, so the wait is relative.
func (c *Cond) WaitUntil(m *Mutex, t *Timeout, deadline time.Duration) bool {
	*(*unix.Timespec)(unsafe.Pointer(t)) = unix.NsecToTimespec(int64(max(deadline-Now(), 1)))
	return c.wait(m, t)
}
