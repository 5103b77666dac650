// Package threadlocal finds the calling thread's instance of a C thread-local
// variable, without the cost of a cgo call.
package threadlocal

import (
	"sync/atomic"
	"unsafe"
)

// A Variable is a C thread-local whose first field is an int64, and whose offset is the
// same in every thread: on Linux, one of the initial-exec model or one in the program
// itself. The zero Variable has not been located.
type Variable struct {
	// The assembly reads these.
	offset atomic.Uintptr // From the thread pointer or, on Windows, the module's block.
	module atomic.Uint32
}

// Locate learns where every thread's instance of v is from the address of the caller's.
// module is the _tls_index of the variable's DLL or program on Windows, and unused elsewhere.
// On a system that this package does not know, it does nothing.
//
// Preconditions: the goroutine is locked to its thread.
func (v *Variable) Locate(instance unsafe.Pointer, module uint32) {
	if supported && v.offset.Load() == 0 {
		v.module.Store(module)
		v.offset.Store(uintptr(instance) - uintptr(base(module)))
	}
}
