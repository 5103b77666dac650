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

// argument returns the argument that follows n pointers, at the first instruction of a Go function.
func (t *tracee) argument(n int) (uint64, error) { return t.regs.Regs[n], nil }

// goroutine returns the register in which Go code keeps the address of its goroutine.
func (t *tracee) goroutine() uintptr { return uintptr(t.regs.Regs[28]) }
