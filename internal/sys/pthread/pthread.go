//go:build darwin || openbsd || solaris || aix || (linux && pthread)

package pthread

import (
	"syscall"
	"unsafe"
)

// Each system supplies a variable for every C function, and
//
//	func call(function *uintptr, a, b, c uintptr) int32
//	func sleep(function *uintptr, a, b, c uintptr) int32
//
// of which the second gives the P away first. Their go:uintptrescapes keeps
// the objects off the stack, where they could move.

// A Mutex has room for any system's pthread_mutex_t. Zeroed memory is not a
// mutex: call Init. Stay on one OS thread from locking to unlocking.
type Mutex [8]uint64

// A Cond has room for any system's pthread_cond_t. Call Init before using it.
type Cond [6]uint64

// A Timeout has room for the struct timespec of one wait. The caller supplies
// it so that waiting allocates nothing.
type Timeout [2]uint64

// Init makes m a default mutex.
func (m *Mutex) Init() error { return asError(call(&mutexInit, uintptr(unsafe.Pointer(m)), 0, 0)) }

// Destroy undoes Init.
func (m *Mutex) Destroy() { call(&mutexDestroy, uintptr(unsafe.Pointer(m)), 0, 0) }

// TryLock takes m if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool { return call(&mutexTryLock, uintptr(unsafe.Pointer(m)), 0, 0) == 0 }

// Unlock releases m.
func (m *Mutex) Unlock() { call(&mutexUnlock, uintptr(unsafe.Pointer(m)), 0, 0) }

// Signal wakes a thread that waits on c, if there is one.
func (c *Cond) Signal() { call(&condSignal, uintptr(unsafe.Pointer(c)), 0, 0) }

// wait reports false if the C library refused to wait.
func (c *Cond) wait(m *Mutex, t *Timeout) bool {
	code := sleep(&condTimedWait, uintptr(unsafe.Pointer(c)), uintptr(unsafe.Pointer(m)), uintptr(unsafe.Pointer(t)))
	return code == 0 || syscall.Errno(code) == syscall.ETIMEDOUT
}

// asError converts the result of a pthread function, which does not use errno.
func asError(code int32) error {
	if code != 0 {
		return syscall.Errno(code)
	}
	return nil
}
