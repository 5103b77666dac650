//go:build !linux

package tracer

import "fmt"

func (p *Process) nativeFrame(pc uintptr) Frame {
	return Frame{Function: fmt.Sprintf("native code at %#x", pc-p.slide)}
}
