//go:build !race

package sched

import "sync/atomic"

//go:nosplit
func swapIfEqual(word *uintptr, old, next uintptr) bool {
	return atomic.CompareAndSwapUintptr(word, old, next)
}
