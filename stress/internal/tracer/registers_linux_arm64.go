package tracer

import "golang.org/x/sys/unix"

// No breakpoints are used here: the thread is stepped all the way to where it should stop.
const maxBreakpoints = 0

func (t *tracee) runTo([]uintptr) error { return t.move(unix.PTRACE_SINGLESTEP) }

func (t *tracee) clearBreakpoints() error {
	t.watching = false
	return nil
}

// returnAddress is valid at the first instruction of a function.
func (t *tracee) returnAddress() (uintptr, error) { return uintptr(t.regs.Regs[30]), nil }

// firstArgument is valid at the first instruction of a Go function.
func (t *tracee) firstArgument() (uintptr, error) { return uintptr(t.regs.Regs[0]), nil }

func decode(_ uintptr, code uint64) instruction {
	const svc = 0xd4000001
	return instruction{systemCall: uint32(code) == svc}
}
