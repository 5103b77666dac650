package tracer

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	wordSize       = 4
	debugRegisters = 252 // offsetof(struct user, u_debugreg)
)

func (t *tracee) sp() uintptr { return uintptr(uint32(t.regs.Esp)) }

// argument returns the argument that follows n pointers, at the first instruction of a Go function.
func (t *tracee) argument(n int) (uint64, error) { return t.read(t.sp() + uintptr(1+n)*wordSize) }

// goroutine returns the address of the running goroutine, which Go code keeps just below the base of segment GS.
func (t *tracee) goroutine() uintptr {
	var segment struct{ number, base, limit, flags uint32 } // struct user_desc
	// After a failure every goroutine looks alike.
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_THREAD_AREA, uintptr(t.tid), uintptr(t.regs.Xgs>>3), uintptr(unsafe.Pointer(&segment)), 0, 0)
	address, _ := t.read(uintptr(segment.base) - wordSize)
	return uintptr(address)
}
