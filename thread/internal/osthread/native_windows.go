package osthread

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	stackSizeIsReservation = 0x10000

	// Go's runtime dies with "bad g0 stack" when a thread with a larger stack calls into it.
	maxStackSize = 64 << 20
)

var (
	createThread                = kernel32.NewProc("CreateThread")
	getCurrentThreadStackLimits = kernel32.NewProc("GetCurrentThreadStackLimits")

	// Callbacks are never freed, so all threads share one.
	threadProc = sync.OnceValue(func() uintptr {
		return windows.NewCallback(func(key uintptr) uintptr {
			arrived, _ := arrivals.Load(key)
			_ = windows.SetEvent(arrived.(windows.Handle)) // It fails only on a closed handle.
			enter(key)
			return 0
		})
	})

	// arrivals holds, by key, the event that a new thread sets on reaching Go.
	arrivals sync.Map
)

func create(stackSize, key uintptr) error {
	if stackSize > maxStackSize {
		return fmt.Errorf("on Windows, Go runs on no native stack above 64 MiB: %w", errors.ErrUnsupported)
	}
	arrived, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return os.NewSyscallError("CreateEvent", err)
	}
	defer closeHandle(arrived)
	arrivals.Store(key, arrived)
	defer arrivals.Delete(key)

	thread, _, err := createThread.Call(0, stackSize, threadProc(), key, stackSizeIsReservation, 0)
	if thread == 0 {
		return os.NewSyscallError("CreateThread", err)
	}
	defer closeHandle(windows.Handle(thread))

	// Wait in the kernel. Go does not know of the thread yet, and would report a
	// deadlock if every goroutine were parked.
	_, err = windows.WaitForSingleObject(arrived, windows.INFINITE)
	return os.NewSyscallError("WaitForSingleObject", err)
}

// StackSize returns the size of the calling thread's native stack.
func StackSize() (int64, error) {
	var low, high uintptr
	_, _, _ = getCurrentThreadStackLimits.Call(uintptr(unsafe.Pointer(&low)), uintptr(unsafe.Pointer(&high))) // It has no result.
	return int64(high - low), nil
}
