package tracer

const (
	wordSize       = 8
	debugRegisters = 848 // offsetof(struct user, u_debugreg)
)

func (t *tracee) sp() uintptr { return uintptr(t.regs.Rsp) }

// firstArgument is valid at the first instruction of a Go function.
func (t *tracee) firstArgument() (uintptr, error) { return uintptr(t.regs.Rax), nil }
