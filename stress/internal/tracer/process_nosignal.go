//go:build !unix && !windows

package tracer

import "errors"

// Disturb cannot interrupt a thread here.
func (p *Process) Disturb(int) (pc uintptr, err error) { return 0, errors.ErrUnsupported }
