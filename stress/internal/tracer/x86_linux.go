//go:build amd64 || 386

package tracer

import "golang.org/x/sys/unix"

// maxBreakpoints is the number of debug registers. They belong to one thread, unlike
// a trap written into the code, which the threads that are not traced would hit too.
const maxBreakpoints = 4

const debugControl = 7

func (t *tracee) setDebugRegister(n int, value uintptr) error {
	return ptrace(unix.PTRACE_POKEUSR, t.tid, debugRegisters+uintptr(n)*wordSize, value)
}

// runTo sets the thread moving until it reaches one of the addresses.
func (t *tracee) runTo(addresses []uintptr) error {
	var enable uintptr
	for i, address := range addresses {
		if err := t.setDebugRegister(i, address); err != nil {
			return err
		}
		enable |= 1 << (2 * i)
	}
	t.watching = true
	if err := t.setDebugRegister(debugControl, enable); err != nil {
		return err
	}
	return t.move(unix.PTRACE_CONT)
}

func (t *tracee) clearBreakpoints() error {
	if !t.watching {
		return nil
	}
	t.watching = false
	return t.setDebugRegister(debugControl, 0)
}

// returnAddress is valid at the first instruction of a function.
func (t *tracee) returnAddress() (uintptr, error) {
	address, err := t.read(t.sp())
	return uintptr(address), err
}
