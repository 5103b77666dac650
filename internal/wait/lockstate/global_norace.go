//go:build !race

package lockstate

import (
	"runtime"
	"unsafe"
)

// OrderWithC does nothing without the race detector.
func OrderWithC() {}

// SetGoroutine records the holder's goroutine. Only the holder may call it.
func (g *Global) SetGoroutine(id int64) {
	if runtime.GOARCH == "amd64" { // As in SetOwner.
		*(*int64)(unsafe.Pointer(&g.Goroutine)) = id
	} else {
		g.Goroutine.Store(id)
	}
}
