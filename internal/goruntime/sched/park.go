package sched

import (
	"sync/atomic"
	"unsafe"
)

// The runtime's numbers for why a goroutine is parked. Tests notice if they change.
const (
	waitReasonSyncCondWait = 21
	traceBlockCondWait     = 4
)

//go:linkname gopark runtime.gopark
func gopark(commit func(g uintptr, word unsafe.Pointer) bool, word unsafe.Pointer, reason, traceReason uint8, traceSkip int)

//go:linkname goready runtime.goready
func goready(g uintptr, traceSkip int)

// Park replaces a zero *word with a handle to the calling goroutine, and sleeps
// until [Ready] is given that handle. If *word is not zero it returns at once.
// A handle is a multiple of four. word must be on the heap.
//
// Unlike a channel, this needs no object that a synctest bubble could own, and
// takes no lock. Stack dumps and bubbles take it for sync.Cond.Wait.
func Park(word *atomic.Uintptr) {
	gopark(commit, unsafe.Pointer(word), waitReasonSyncCondWait, traceBlockCondWait, 2)
}

// Ready makes a parked goroutine runnable. Exactly one caller may use a handle.
func Ready(handle uintptr) { goready(handle, 2) }

// commit runs on the scheduler's stack, once the goroutine has stopped. The
// runtime never frees a goroutine's descriptor, so an integer can stand for it.
//
//go:nosplit
//go:norace
//go:nocheckptr
func commit(g uintptr, word unsafe.Pointer) bool {
	return swapIfEqual((*uintptr)(word), 0, g)
}
