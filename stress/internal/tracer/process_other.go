//go:build !linux && !windows

package tracer

// Steps reports whether a walk visits every instruction, and not just a sample.
const Steps = false

type system struct{}

// TuneThread prepares the calling thread to direct a child. It needs nothing here.
func TuneThread() {}

// Close frees what p holds.
func (p *Process) Close() {}

// Asleep reports false: this system does not tell whether a thread is waiting.
func (p *Process) Asleep(int) bool { return false }

// Busy reports false: this system does not tell whether a thread is waiting for a processor.
func (p *Process) Busy() bool { return false }
