// Package goroutine identifies the calling goroutine. Ids are positive and never reused.
//
// Go publishes the id only in stack dumps, which take microseconds. It is also a
// field of the runtime's goroutine record, g, at an offset that changes between
// releases. So the first call of [ID] finds that offset, and later calls read the
// field. If it is not found, every call takes a dump: slow, but still right.
package goroutine

import (
	"iter"
	"sync/atomic"
	"unsafe"
)

const (
	wordSize = uint32(unsafe.Sizeof(uintptr(0)))

	// searchLimit lies between the id (word 19 to 26 so far) and the end of g (word 47 at the least).
	searchLimit = 40 * wordSize
)

var (
	idOffset atomic.Uint32 // 0 while unknown: g begins with the bounds of its stack.
	searched atomic.Bool
)

// getg returns the runtime's record of the calling goroutine.
func getg() unsafe.Pointer

// ID returns the id of the calling goroutine.
func ID() int64 {
	if Trusted() {
		return Unchecked()
	}
	self := caller()
	if !searched.Load() {
		findOffset(self)
	}
	return self.id
}

// Trusted reports whether [Unchecked] is right. A fast path can have both
// inlined, which [ID] is too large for.
func Trusted() bool { return idOffset.Load() != 0 }

// Doubt is 0 exactly when [Trusted] is true, so that it can share a branch with other flags.
func Doubt() uint32 { return (idOffset.Load() - 1) >> 31 }

// Unchecked returns what [ID] returns, provided that [Trusted] was true before the call.
func Unchecked() int64 { return fieldAt(getg(), idOffset.Load()) }

// fieldAt is hidden from the race detector, which does not follow the runtime's use of g.
//
//go:norace
func fieldAt(g unsafe.Pointer, offset uint32) int64 { return *(*int64)(unsafe.Add(g, offset)) }

// A sample is a goroutine's record, with the id that its stack dump shows.
type sample struct {
	g  unsafe.Pointer
	id int64
}

func caller() sample { return sample{getg(), idFromStackDump()} }

// findOffset compares self with a second goroutine, because another field may equal
// a small id by chance. That goroutine is a coroutine: it runs at once on this thread,
// so it needs no idle P and waits for no other thread. For the same reason, callers
// that race here each search, and store the same result.
func findOffset(self sample) {
	next, stop := iter.Pull(func(yield func(uint32) bool) { yield(commonOffset(self, caller())) })
	defer stop()
	offset, _ := next()
	idOffset.Store(offset)
	searched.Store(true)
}

// commonOffset returns the offset at which both records hold their ids, or 0.
func commonOffset(a, b sample) uint32 {
	for offset := wordSize; offset < searchLimit; offset += wordSize {
		if fieldAt(a.g, offset) == a.id && fieldAt(b.g, offset) == b.id {
			return offset
		}
	}
	return 0
}
