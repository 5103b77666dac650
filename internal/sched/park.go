package sched

import (
	"sync/atomic"
	"unsafe"
)

// A Reason says why a goroutine is parked. The values are the runtime's own.
type Reason uint8

const (
	// ForCond shows as "sync.Cond.Wait" in a stack dump, and lets the clock of a synctest bubble advance.
	ForCond Reason = 21
	// ForMutex shows as "sync.Mutex.Lock", and stops the clock of a bubble.
	ForMutex Reason = 22
)

const traceBlockSync = 5

//go:linkname gopark runtime.gopark
func gopark(commit func(g uintptr, word unsafe.Pointer) bool, word unsafe.Pointer, reason Reason, traceReason uint8, traceSkip int)

//go:linkname goready runtime.goready
func goready(g uintptr, traceSkip int)

// Park replaces a zero *word with a handle to the calling goroutine, and sleeps
// until [Ready] is given that handle. If *word is not zero it returns at once.
// A handle is a multiple of four. word must be on the heap.
//
// Unlike a channel, this needs no object that a synctest bubble could own, and
// takes no lock.
func Park(word *atomic.Uintptr, why Reason) {
	gopark(commit, unsafe.Pointer(word), why, traceBlockSync, 2)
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
