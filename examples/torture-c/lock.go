package torturec

// #cgo windows LDFLAGS: -static -pthread
// #include "spinlock.h"
import "C"

// A SpinLock wraps the C lock. It is here because a test file cannot use cgo.
//
// The harness keeps each caller on one thread, so a lock that belongs to a thread needs no
// more than this. A lock that keeps pointers to itself must come from C.malloc.
type SpinLock struct{ lock C.struct_spinlock }

// Lock calls spinlock_lock.
func (l *SpinLock) Lock() { C.spinlock_lock(&l.lock) }

// TryLock calls spinlock_try_lock.
func (l *SpinLock) TryLock() bool { return bool(C.spinlock_try_lock(&l.lock)) }

// Unlock calls spinlock_unlock.
func (l *SpinLock) Unlock() { C.spinlock_unlock(&l.lock) }
