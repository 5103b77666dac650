//go:build windows || (unix && cgo)

package osthread

import (
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	_ "unsafe" // for go:linkname
)

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// maxLockDepth is how many unmatched LockOSThread calls runAsCoroutine forgives. Go has no
// way to read the depth, and undoing this many takes about 0.1 ms.
const maxLockDepth = 1 << 16

// exited travels as a panic in place of a Goexit, which iter.Pull would repeat in the caller.
type exited struct{}

// runAsCoroutine calls f as a new goroutine on the caller's thread, and returns when f returns or
// calls [runtime.Goexit]. If f panics, so does this, with the value and f's stack as text.
// The caller is left locked to its thread, at a LockOSThread depth of one.
//
// A thread that Go did not create borrows a pooled goroutine. That goroutine's id has served
// other threads, which may have left locks owned under it, and runtime.Goexit on it is fatal.
// A coroutine has neither fault.
func runAsCoroutine(f func()) {
	lockOnce()
	next, stop := iter.Pull(func(func(struct{}) bool) {
		returned := false
		defer func() {
			lockOnce() // Switching back at any other depth is fatal.
			if value := recover(); value != nil {
				panic(fmt.Sprintf("%v\n\n%s", value, debug.Stack()))
			}
			if !returned {
				panic(exited{})
			}
		}()
		f()
		returned = true
	})
	defer stop()
	defer func() {
		if value := recover(); value != nil && value != (exited{}) {
			panic(value)
		}
	}()
	next()
}

// lockOnce sets the LockOSThread depth to one. It shuts out the scheduler meanwhile,
// which at depth zero may clone this thread, settings and all, into Go's pool.
func lockOnce() {
	procPin()
	for range maxLockDepth {
		runtime.UnlockOSThread()
	}
	runtime.LockOSThread()
	procUnpin()
}
