package thread_test

import (
	"math/bits"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"github.com/threadcritical/threadcritical/thread"
)

// handlesPerThread is how many handles Go's runtime holds for each of its threads.
const handlesPerThread = 6

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

func askOS(t *testing.T, th *thread.Thread) (got settingsInOS) {
	require.NoError(t, th.Call(patient(t), func() error {
		self := uintptr(windows.CurrentThread())
		var name *uint16
		_, _, _ = kernel32.NewProc("GetThreadDescription").Call(self, uintptr(unsafe.Pointer(&name)))
		got.name = windows.UTF16PtrToString(name)

		priority, _, _ := kernel32.NewProc("GetThreadPriority").Call(self)
		got.priority = thread.Priority(int32(priority))

		var affinity [4]uintptr // GROUP_AFFINITY, which starts with the mask.
		_, _, _ = kernel32.NewProc("GetThreadGroupAffinity").Call(self, uintptr(unsafe.Pointer(&affinity)))
		for mask := uint(affinity[0]); mask != 0; mask &= mask - 1 {
			got.cpus = append(got.cpus, bits.TrailingZeros(mask))
		}
		return nil
	}))
	return got
}

// openHandles probes the handle table, since GetProcessHandleCount always says 0 under Wine.
func openHandles(*testing.T) (count int) {
	getHandleInformation := kernel32.NewProc("GetHandleInformation")
	for handle := uintptr(4); handle < 4*4096; handle += 4 {
		var flags uint32
		if open, _, _ := getHandleInformation.Call(handle, uintptr(unsafe.Pointer(&flags))); int32(open) != 0 {
			count++
		}
	}
	return count
}
