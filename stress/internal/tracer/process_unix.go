//go:build unix && !linux

package tracer

import "golang.org/x/sys/unix"

// Disturb interrupts some thread of the child for a moment, with a signal that Go
// handles and otherwise ignores. It does not learn where the thread was, and returns 0.
func (p *Process) Disturb(int) (pc uintptr, err error) { return 0, unix.Kill(p.pid, unix.SIGURG) }
