//go:build !((linux && !android && (amd64 || arm64)) || (windows && amd64))

package threadlocal

import (
	"sync/atomic"
	"unsafe"
)

const supported = false

func base(uint32) unsafe.Pointer { return nil }

// Find returns nil, since no variable can be located on this system.
func Find(*Variable) unsafe.Pointer { return nil }

// FindEqual returns nil, as [Find] does.
func FindEqual(*Variable, *atomic.Int64) unsafe.Pointer { return nil }
