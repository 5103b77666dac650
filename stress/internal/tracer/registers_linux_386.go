package tracer

const (
	wordSize       = 4
	debugRegisters = 252 // offsetof(struct user, u_debugreg)
)

func (t *tracee) sp() uintptr { return uintptr(uint32(t.regs.Esp)) }

// firstArgument is valid at the first instruction of a Go function.
func (t *tracee) firstArgument() (uintptr, error) {
	argument, err := t.read(t.sp() + wordSize)
	return uintptr(argument), err
}
