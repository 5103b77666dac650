package kernel

import (
	"math"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Scope says who can meet on a futex word. Sleeper and waker must use the same one.
type Scope uintptr

// The scopes, as the flags of futex(2).
const (
	Shared  Scope = 0   // every process that maps the word
	Private Scope = 128 // this process
)

const (
	opWait = 0
	opWake = 1
)

// Wait sleeps, if *word == old, until a wake, a signal or the end of limit, which
// is in (0, LongestSleep]. It reports whether it was woken or the word differed.
func (s Scope) Wait(word *atomic.Uint32, old uint32, limit time.Duration) bool {
	timeout := timespec(limit)
	switch errno := waitWithoutP(word, opWait|uintptr(s), old, unsafe.Pointer(&timeout)); errno {
	case 0, unix.EAGAIN:
		return true
	case unix.ETIMEDOUT, unix.EINTR:
		return false
	default: // The word is misaligned or unmapped.
		panic("futex: wait: " + errno.Error())
	}
}

// Wake wakes up to n sleepers, for n > 0, and returns how many it woke. It never
// blocks, so it does not tell the scheduler. An error means that the word has been
// unmapped, which its next owner may do as soon as it has changed.
func (s Scope) Wake(word *atomic.Uint32, n int) int {
	woken, _, errno := unix.RawSyscall(sysFutex, uintptr(unsafe.Pointer(word)), opWake|uintptr(s), uintptr(min(n, math.MaxInt32)))
	if errno != 0 {
		return 0
	}
	return int(woken)
}

// waitWithoutP gives the P away at once, where unix.Syscall can keep it for 20 ms.
// Between the two runtime calls the stack must not grow and no instrumentation may
// run: hence no branch, which coverage would count, and package syscall's nosplit call.
//
//go:nosplit
//go:norace
//go:nocheckptr
func waitWithoutP(word *atomic.Uint32, op uintptr, old uint32, timeout unsafe.Pointer) syscall.Errno {
	entersyscallblock()
	_, _, errno := syscall.RawSyscall6(sysFutex, uintptr(unsafe.Pointer(word)), op, uintptr(old), uintptr(timeout), 0, 0)
	exitsyscall()
	return errno
}

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
