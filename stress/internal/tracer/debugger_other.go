//go:build !(linux && (amd64 || 386 || arm64))

package tracer

import "time"

type (
	debuggee struct{}
	thread   struct{}
)

func (*Debugger) attach(int, int) error       { return errNoFreezing }
func (*Debugger) write(uintptr, []byte) error { return errNoFreezing }
func (*Debugger) poll() (Hit, bool, error)    { return Hit{}, false, errNoFreezing }
func (*Debugger) step(Hit) error              { return errNoFreezing }
func (*Debugger) resume(Hit) error            { return errNoFreezing }
func (*Debugger) pause(time.Duration)         {}
func (*Debugger) detach()                     {}

// Duration fails: no thread can hit a breakpoint on this platform.
func (Hit) Duration(int) (time.Duration, error) { return 0, errNoFreezing }
