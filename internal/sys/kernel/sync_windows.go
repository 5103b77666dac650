package kernel

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/threadcritical/threadcritical/internal/sys/blocking"
)

// The event calls are found as the program starts. The wrappers of x/sys find
// each on first use under a mutex, which a frozen thread could keep.
var (
	kernel32            = windows.NewLazySystemDLL("kernel32.dll")
	createEvent         = kernel32.NewProc("CreateEventW").Addr()
	setEvent            = kernel32.NewProc("SetEvent").Addr()
	waitForSingleObject = kernel32.NewProc("WaitForSingleObject").Addr()
	closeHandle         = kernel32.NewProc("CloseHandle").Addr()
)

var (
	synch               = windows.NewLazySystemDLL("api-ms-win-core-synch-l1-2-0.dll")
	waitOnAddress       = synch.NewProc("WaitOnAddress")
	wakeByAddressSingle = synch.NewProc("WakeByAddressSingle")
	wakeByAddressAll    = synch.NewProc("WakeByAddressAll")
)

// An Event is the handle of an auto-reset event.
type Event uintptr

// NewEvent returns an event that is not set, or 0 if Windows cannot make one.
func NewEvent() Event {
	handle, _, _ := syscall.SyscallN(createEvent, 0, 0, 0, 0)
	return Event(handle)
}

// Set frees one thread in Wait, or else the next to get there. Sets do not add up.
func (e Event) Set() { _, _, _ = syscall.SyscallN(setEvent, uintptr(e)) }

// Wait sleeps until e is set, or for about limit, which is in (0, LongestSleep].
// It reports false if it could not wait at all.
func (e Event) Wait(limit time.Duration) bool {
	result := blocking.Call(waitForSingleObject, uintptr(e), milliseconds(limit), 0, 0)
	return uint32(result) != windows.WAIT_FAILED
}

// Close frees e, on which nobody may be waiting.
func (e Event) Close() { _, _, _ = syscall.SyscallN(closeHandle, uintptr(e)) }

// WaitOnAddress sleeps, if *word == old, until a wake or for about limit, which is
// in (0, LongestSleep]. It reports false if it timed out, which it can do a tick early.
func WaitOnAddress(word *atomic.Uint32, old uint32, limit time.Duration) bool {
	woken := blocking.Call(waitOnAddress.Addr(), uintptr(unsafe.Pointer(word)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old), milliseconds(limit))
	return uint32(woken) != 0
}

// WakeOneByAddress wakes one thread that is in WaitOnAddress on word.
func WakeOneByAddress(word *atomic.Uint32) {
	_, _, _ = syscall.SyscallN(wakeByAddressSingle.Addr(), uintptr(unsafe.Pointer(word)))
}

// WakeAllByAddress wakes every thread that is in WaitOnAddress on word.
func WakeAllByAddress(word *atomic.Uint32) {
	_, _, _ = syscall.SyscallN(wakeByAddressAll.Addr(), uintptr(unsafe.Pointer(word)))
}

// milliseconds rounds up, because 0 would poll.
func milliseconds(d time.Duration) uintptr {
	return uintptr((d + time.Millisecond - 1) / time.Millisecond)
}
