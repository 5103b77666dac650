//go:build windows || (linux && pthread && (386 || amd64 || arm64))

package blocking

import (
	"runtime"
	"unsafe"
)

// Here Go's only way into C is cgocall, which keeps the P. So Call uses it just to learn
// where on the thread's native stack a C function would start, and then goes there itself.
// The runtime leaves that part of the stack alone while the goroutine is in a system call.

// Call returns function(a, b, c, d). The function must not call back into Go.
//
//go:uintptrescapes
func Call(function, a, b, c, d uintptr) uintptr {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var stack uintptr
	cgocall(storeStackPointer, unsafe.Pointer(&stack))
	return callWithoutP(stack, function, a, b, c, d)
}

//go:nosplit
//go:norace
func callWithoutP(stack, function, a, b, c, d uintptr) uintptr {
	entersyscallblock()
	result := callOnStack(stack, function, a, b, c, d)
	exitsyscall()
	return result
}

//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(function, argument unsafe.Pointer) int32

// storeStackPointer is the address of a C function, written in assembly, that stores
// its stack pointer through its argument.
var storeStackPointer unsafe.Pointer

// callOnStack calls function by the system's C convention, with its frame below stack.
func callOnStack(stack, function, a, b, c, d uintptr) uintptr
