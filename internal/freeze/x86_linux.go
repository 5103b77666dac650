//go:build amd64 || 386

package freeze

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

// decode recognises system calls and conditional jumps in the bytes at pc.
func decode(pc uintptr, code uint64) instruction {
	first, pair := byte(code), uint16(code)
	switch {
	case pair == 0x050f, pair == 0x340f, pair == 0x80cd: // SYSCALL, SYSENTER, INT 0x80
		return instruction{systemCall: true}
	case first&0xf0 == 0x70:
		return instruction{branches: []uintptr{pc + 2, pc + 2 + uintptr(int8(code>>8))}}
	case pair&0xf0ff == 0x800f:
		return instruction{branches: []uintptr{pc + 6, pc + 6 + uintptr(int32(code>>16))}}
	}
	return instruction{}
}
