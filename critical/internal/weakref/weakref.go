// Package weakref makes weak pointers that stay cheap when many lead into one allocation.
//
// The runtime keeps an allocation's weak handles in a list, so [weak.Make] on each
// element of a slice takes quadratic time. Here the elements share one handle.
package weakref

import (
	"unsafe"
	"weak"
)

// The runtime has marked this name as kept for outside users. base is 0 outside the heap.
//
//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, span unsafe.Pointer, index uintptr)

// A Pointer is like a [weak.Pointer]. Two are equal if they were made from the same address.
type Pointer[T any] struct {
	allocation weak.Pointer[byte]
	offset     uintptr
}

// Make returns a weak pointer to *p.
func Make[T any](p *T) Pointer[T] {
	address := unsafe.Pointer(p)
	var offset uintptr
	if base, _, _ := findObject(uintptr(address), 0, 0); base != 0 {
		offset = uintptr(address) - base
	}
	return Pointer[T]{weak.Make((*byte)(unsafe.Add(address, -int(offset)))), offset}
}

// Value returns the pointer that p was made from, or nil once that has been collected.
func (p Pointer[T]) Value() *T {
	base := p.allocation.Value()
	if base == nil {
		return nil
	}
	return (*T)(unsafe.Add(unsafe.Pointer(base), p.offset))
}
