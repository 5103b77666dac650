//go:build !((linux && !android && (amd64 || arm64)) || (windows && amd64))

package threadlocal

import "unsafe"

// Supported reports whether [Base] works on this system.
const Supported = false

// Base returns nil.
func Base(uint32) unsafe.Pointer { return nil }
