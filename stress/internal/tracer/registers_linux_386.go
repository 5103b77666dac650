package tracer

const (
	wordSize       = 4
	debugRegisters = 252 // offsetof(struct user, u_debugreg)
)

func (t *tracee) sp() uintptr { return uintptr(uint32(t.regs.Esp)) }

// argument returns the argument that follows n pointers, at the first instruction of a Go function.
func (t *tracee) argument(n int) (uint64, error) { return t.read(t.sp() + uintptr(1+n)*wordSize) }
