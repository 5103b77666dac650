// Package tracer freezes threads of a child process at chosen instructions.
//
// A [Walker] follows one thread through one call of a lock. On Linux it single-steps with
// ptrace; on Windows it samples with SuspendThread. A [Debugger] stops whichever thread
// reaches a breakpoint. Neither leaves a thread stopped in the middle of Go's runtime,
// where it could stall threads that the code under test has not.
//
// The child must run the same executable as its parent, so that the parent's own code and
// symbol tables describe it.
package tracer

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"time"
)

// ErrExited reports that the child ended while it was being traced.
var ErrExited = errors.New("the child process has exited")

// An unsupportedError says why threads can never be frozen on this system. It matches [errors.ErrUnsupported].
type unsupportedError string

func (e unsupportedError) Error() string      { return string(e) }
func (unsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

const errNoFreezing = unsupportedError("freezing a thread is not supported on " + runtime.GOOS + "/" + runtime.GOARCH) //nolint:unused // Not on every system.

// MoveLimit bounds one move of a [Walker]. Only a child that is no longer scheduled at all takes this long.
const MoveLimit = 20 * time.Second

// A Process is a child whose threads can be frozen.
// All its methods but [Process.Disturb] must be called from one goroutine,
// locked to its thread: ptrace answers only the thread that attached.
type Process struct {
	pid        int
	slide      uintptr // the child's code addresses less ours
	begin, end uintptr // in the child
	places     map[uintptr]*place
	system
}

// Open prepares to freeze the threads of process pid. They call begin just before
// a call that is to be walked and end just after it. childBegin is the address of
// begin in the child.
func Open(pid int, begin, end func(), childBegin uintptr) *Process {
	slide := childBegin - Address(begin)
	return &Process{pid: pid, slide: slide, begin: childBegin, end: Address(end) + slide, places: map[uintptr]*place{}, system: system{}}
}

// Address returns the address of f's first instruction in this process.
func Address(f func()) uintptr { return reflect.ValueOf(f).Pointer() }

// A Walker moves one thread through one call, and keeps it frozen between moves.
type Walker interface {
	// Next moves the thread on to its next stop. If the thread falls asleep and linger
	// is not nil, Next calls linger, and reports the sleep only if it has outlasted that.
	Next(linger func() error) (Stop, error)
	// SkipTo runs the thread at full speed to, or to just before, a stop of an earlier walk.
	// It is Lost if it takes another path. A Walker that cannot skip makes a move of Next.
	SkipTo(to Stop) (Stop, error)
	// Poll lets a thread that was asleep, and has been woken, leave the runtime.
	// It runs none of the lock's code. Call it now and then during a long wait.
	Poll() error
	// Release lets the thread run freely, and ends the walk.
	Release() error
}

// WalkOptions describes the call that a [Walker] follows.
type WalkOptions struct {
	// Spin is how long a loop may run at full speed before the walk gives it up as endless.
	Spin time.Duration
	// StopInLoop has the thread frozen again in such a loop, where it would otherwise be Lost.
	StopInLoop bool
	// Calling reports whether the thread has started the call and not finished it.
	// Sampling needs it, since it cannot watch for begin and end.
	Calling func() bool
	// Returned reports whether the thread has finished the call.
	Returned func() bool
}

// State says what a thread is doing at a [Stop].
type State int

// The states of a walked thread. After Returned or Lost, only Release may be called.
const (
	Frozen   State = iota // about to run an instruction of the lock
	Asleep                // in a wait; if woken, it runs none of the lock's code
	Returned              // the call is over
	Lost                  // running somewhere that the walk cannot follow
)

// A Stop is a place where a walk has halted.
type Stop struct {
	State State
	// PC is the instruction that comes next or, when Asleep, the one that led to the
	// sleep. It is 0 when unknown.
	PC uintptr
	// Caller is the latest instruction of the walk in Go code outside the standard library, or 0.
	Caller uintptr
	// Equivalent is set if no other thread could tell this stop from the one before.
	Equivalent bool
	// Shared is set if the instruction at PC may use memory that other threads share.
	Shared bool
	// Endless is set where a walk has stopped the thread in a loop that outlasted [WalkOptions.Spin].
	Endless bool
}

// Name identifies the instruction at pc in a way that holds for every run of this executable.
func (p *Process) Name(pc uintptr) string {
	at := p.place(pc)
	if at.kind == native {
		return p.nativeFrame(pc).Function
	}
	return fmt.Sprintf("%s+%#x", at.outermost().Function, at.offset)
}

// Stack returns what is known of the calls that led to s, innermost first.
func (p *Process) Stack(s Stop) []Frame {
	if s.PC == 0 {
		return nil
	}
	var stack []Frame
	if at := p.place(s.PC); at.kind == native {
		stack = append(stack, p.nativeFrame(s.PC))
	} else {
		stack = append(stack, at.frames...)
	}
	if s.Caller != 0 && s.Caller != s.PC {
		stack = append(stack, p.place(s.Caller).frames...)
	}
	return stack
}
