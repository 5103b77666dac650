//go:build race

package sched

import _ "unsafe" // for go:linkname

// Under -race, sync/atomic calls into the detector, which crashes on the
// scheduler's stack. This is the instruction that sync/atomic otherwise uses.
//
//go:linkname swapIfEqual internal/runtime/atomic.Casuintptr
func swapIfEqual(word *uintptr, old, next uintptr) bool
