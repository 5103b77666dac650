//go:build (linux && !android && (amd64 || arm64)) || (windows && amd64)

package threadlocal

import "unsafe"

// Supported reports whether [Base] works on this system.
const Supported = true

// Base returns an address that, in every thread, is the same distance from a given
// thread-local variable of the initial-exec model. module is the variable's
// _tls_index on Windows, and is ignored elsewhere.
//
// Preconditions: cgo is linked, and the goroutine is locked to its thread.
func Base(module uint32) unsafe.Pointer
