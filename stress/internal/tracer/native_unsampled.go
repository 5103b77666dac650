//go:build !windows

package tracer

func (p *Process) usersNativeCode(uintptr) bool { return false }
