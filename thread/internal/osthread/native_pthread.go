//go:build unix && cgo

package osthread

/*
#cgo !android LDFLAGS: -pthread
#include <stddef.h>
#include <stdint.h>

int threadcritical_thread_create(size_t stack_size, uintptr_t key);
size_t threadcritical_thread_stack_size(void);
*/
import "C"

import (
	"os"
	"syscall"
)

func create(stackSize, key uintptr) error {
	if errno := C.threadcritical_thread_create(C.size_t(stackSize), C.uintptr_t(key)); errno != 0 {
		return os.NewSyscallError("pthread_create", syscall.Errno(errno))
	}
	return nil
}

//export threadcritical_thread_enter
func threadcritical_thread_enter(key C.uintptr_t) { enter(uintptr(key)) }

// StackSize returns the size of the calling thread's native stack.
func StackSize() (int64, error) {
	if size := C.threadcritical_thread_stack_size(); size != 0 {
		return int64(size), nil
	}
	return 0, unsupported("reading a stack size")
}
