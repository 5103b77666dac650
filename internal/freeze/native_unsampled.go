//go:build !windows

package freeze

func (p *Process) usersNativeCode(uintptr) bool { return false }
