//go:build !race

// Package race tells the race detector what a lock orders. Without -race it does nothing.
package race

// Enabled reports whether the race detector is built in.
const Enabled = false

// Acquire orders the caller after the releases of p.
func Acquire[T any](*T) {}

// Release adds what the caller has done so far to the releases of p.
func Release[T any](*T) {}

// Disable hides the caller's atomic operations from the detector, until [Enable].
func Disable() {}

// Enable undoes one [Disable].
func Enable() {}
