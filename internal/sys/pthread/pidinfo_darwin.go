//go:build !ios

package pthread

import (
	"errors"
	"os"
	"unsafe"
)

//go:cgo_import_dynamic libc_proc_pidinfo proc_pidinfo "/usr/lib/libSystem.B.dylib"

var pidInfo uintptr

// processInfo returns the number of bytes filled in. proc_pidinfo reports
// failure as 0 rather than -1, so errno is not captured.
func processInfo(flavor uintptr, arg int64, buffer unsafe.Pointer, size uintptr) (int, error) {
	filled, _, _ := syscall6(pidInfo, uintptr(os.Getpid()), flavor, uintptr(arg), uintptr(buffer), size, 0)
	if int32(filled) <= 0 {
		return 0, errors.New("proc_pidinfo failed")
	}
	return int(int32(filled)), nil
}
