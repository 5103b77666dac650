//go:build race

package race

import (
	"runtime"
	"unsafe"
)

// Enabled reports whether the race detector is built in.
const Enabled = true

// Acquire orders the caller after the releases of p.
func Acquire[T any](p *T) { runtime.RaceAcquire(unsafe.Pointer(p)) }

// Release adds what the caller has done so far to the releases of p.
func Release[T any](p *T) { runtime.RaceReleaseMerge(unsafe.Pointer(p)) }

// Disable hides the caller's atomic operations from the detector, until [Enable].
func Disable() { runtime.RaceDisable() }

// Enable undoes one [Disable].
func Enable() { runtime.RaceEnable() }
