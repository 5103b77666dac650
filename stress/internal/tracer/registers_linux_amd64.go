package tracer

const (
	wordSize       = 8
	debugRegisters = 848 // offsetof(struct user, u_debugreg)
)

func (t *tracee) sp() uintptr { return uintptr(t.regs.Rsp) }

// argument returns the argument that follows n pointers, at the first instruction of a Go function.
func (t *tracee) argument(n int) (uint64, error) { return [...]uint64{t.regs.Rax, t.regs.Rbx}[n], nil }

// goroutine returns the register in which Go code keeps the address of its goroutine.
func (t *tracee) goroutine() uintptr { return uintptr(t.regs.R14) }
