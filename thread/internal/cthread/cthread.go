//go:build cgo

package cthread

/*
#cgo !windows LDFLAGS: -pthread
#include <stddef.h>
#include <stdint.h>

size_t cthread_use_stack(size_t bytes);
size_t cthread_stack_size(void);
int cthread_count(void);
void cthread_call_back(uintptr_t function);
int cthread_run_worker(uintptr_t function);
void cthread_wait_for(uint32_t *flag);
*/
import "C"

import (
	"runtime/cgo"
	"sync/atomic"
	"unsafe"
)

// UseStack recurses in C until it is the given number of bytes deep, and returns the depth reached.
func UseStack(bytes int) int { return int(C.cthread_use_stack(C.size_t(bytes))) }

// StackSize returns the size of the caller's native stack as C sees it, or 0 if it cannot tell.
func StackSize() int64 { return int64(C.cthread_stack_size()) }

// Count adds one to a thread-local counter and returns it.
func Count() int { return int(C.cthread_count()) }

// CallBack calls C, which calls f.
func CallBack(f func()) {
	handle := cgo.NewHandle(f)
	defer handle.Delete()
	C.cthread_call_back(C.uintptr_t(handle))
}

// RunWorker calls f on a thread that C creates, waits for it, and reports whether it was created.
func RunWorker(f func()) bool {
	handle := cgo.NewHandle(f)
	defer handle.Delete()
	return C.cthread_run_worker(C.uintptr_t(handle)) == 0
}

// WaitFor sets flag to 1, then stays in C until it is 2.
func WaitFor(flag *atomic.Uint32) { C.cthread_wait_for((*C.uint32_t)(unsafe.Pointer(flag))) }

//export cthread_enter
func cthread_enter(function C.uintptr_t) { cgo.Handle(function).Value().(func())() }
