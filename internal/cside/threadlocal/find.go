//go:build (linux && !android && (amd64 || arm64)) || (windows && amd64)

package threadlocal

import (
	"sync/atomic"
	"unsafe"
)

const supported = true

func base(module uint32) unsafe.Pointer

// Find returns the calling thread's instance of v. It returns nil if v has not been
// located, or if the first field is still 0.
//
//go:noescape
func Find(v *Variable) unsafe.Pointer

// FindEqual is [Find], but also returns nil unless the first field equals *word. Go
// does not preempt assembly, so the comparison is made on one thread even by a
// goroutine that is not locked to it.
//
//go:noescape
func FindEqual(v *Variable, word *atomic.Int64) unsafe.Pointer
