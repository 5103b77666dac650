package pthread

import (
	"errors"
	"fmt"
	"unsafe"
)

// processInfo fails: proc_pidinfo is private on iOS, and the App Store rejects a program that imports it.
func processInfo(uintptr, int64, unsafe.Pointer, uintptr) (int, error) {
	return 0, fmt.Errorf("inspecting threads on ios: %w", errors.ErrUnsupported)
}
