//go:build !(linux && (amd64 || 386 || arm64)) && !(windows && amd64)

package tracer

import "time"

type (
	debuggee struct{} //nolint:unused // Debugger embeds it.
	thread   struct{}
)

func (*Debugger) attach(int, int) error        { return errNoFreezing }
func (*Debugger) write(uintptr, []byte) error  { return errNoFreezing }
func (*Debugger) poll() (Hit, bool, error)     { return Hit{}, false, errNoFreezing }
func (*Debugger) step(Hit, func() error) error { return errNoFreezing }
func (*Debugger) resume(Hit) error             { return errNoFreezing }
func (*Debugger) pause(time.Duration)          {}
func (*Debugger) detach()                      {}

func (thread) goroutine() uintptr { return 0 }

// Duration fails: no thread can hit a breakpoint on this platform.
func (Hit) Duration(int) (time.Duration, error) { return 0, errNoFreezing }
