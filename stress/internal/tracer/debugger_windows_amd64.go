package tracer

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	debugActiveProcess     = kernel32.NewProc("DebugActiveProcess")
	debugActiveProcessStop = kernel32.NewProc("DebugActiveProcessStop")
	waitForDebugEvent      = kernel32.NewProc("WaitForDebugEvent")
	continueDebugEvent     = kernel32.NewProc("ContinueDebugEvent")
	flushInstructionCache  = kernel32.NewProc("FlushInstructionCache")
)

// A debugEvent is a DEBUG_EVENT. Its fields after tid are those of an exception.
type debugEvent struct {
	code, pid, tid uint32
	_              uint32
	exception      uint64 // the code and the flags; for a new process or DLL, a handle of its file
	_              uintptr
	address        uintptr
	_              [160]byte
}

const (
	exceptionEvent     = 1
	createProcessEvent = 3
	exitProcessEvent   = 5
	loadDLLEvent       = 6

	statusBreakpoint = 0x80000003
	statusSingleStep = 0x80000004

	dbgContinue   = 0x00010002
	dbgNotHandled = 0x80010001

	trapFlag = 0x100
)

type debuggee struct {
	pid       int
	process   windows.Handle
	hits      []Hit  // that have come in, and that poll has yet to return
	stepping  uint32 // the thread whose step is awaited
	afterStep func() error
	attached  bool // the breakpoint that Windows raises for a new debugger has come
	exited    bool
}

// A thread at a breakpoint is suspended. The debug event is over, since it would stop every thread.
type thread struct {
	Thread
	tid       uint32
	arguments [2]uint64
	g         uintptr
}

func (t thread) goroutine() uintptr { return t.g }

func (d *Debugger) attach(pid, _ int) (err error) {
	d.pid = pid
	if d.process, err = windows.OpenProcess(windows.PROCESS_VM_OPERATION|windows.PROCESS_VM_WRITE|windows.PROCESS_QUERY_INFORMATION, false, uint32(pid)); err != nil {
		return fmt.Errorf("OpenProcess: %w", err)
	}
	if ok, _, err := debugActiveProcess.Call(uintptr(pid)); ok == 0 {
		_ = windows.CloseHandle(d.process)
		return fmt.Errorf("DebugActiveProcess: %w", err)
	}
	if err = d.handleEventsUntil(func() bool { return d.attached }); err != nil {
		d.detach()
	}
	return err
}

func (d *Debugger) handleEventsUntil(done func() bool) error {
	for start := time.Now(); !done(); d.handleEvent(10) {
		if d.exited {
			return ErrExited
		}
		if time.Since(start) > MoveLimit {
			return errNoTrap
		}
	}
	return nil
}

func (d *Debugger) write(address uintptr, code []byte) error {
	if err := windows.WriteProcessMemory(d.process, address, &code[0], uintptr(len(code)), nil); err != nil {
		return d.explain(fmt.Errorf("cannot write a breakpoint: %w", err))
	}
	_, _, _ = flushInstructionCache.Call(uintptr(d.process), address, uintptr(len(code))) // On amd64 it has nothing to do.
	return nil
}

// explain returns ErrExited in place of err if the child turns out to be ending.
func (d *Debugger) explain(err error) error {
	if err == nil {
		return nil
	}
	for start := time.Now(); !d.exited && time.Since(start) < time.Second; {
		d.handleEvent(10)
	}
	if d.exited {
		return ErrExited
	}
	return err
}

// pause only yields for less than a millisecond, since no wait is shorter.
func (d *Debugger) pause(length time.Duration) {
	if length < time.Millisecond {
		_ = windows.SleepEx(0, false)
	} else {
		d.handleEvent(1)
	}
}

func (d *Debugger) poll() (Hit, bool, error) {
	for len(d.hits) > 0 || d.handleEvent(0) {
		if len(d.hits) == 0 {
			continue
		}
		h := d.hits[0]
		if d.hits = slices.Delete(d.hits, 0, 1); d.breakpoints[h.PC] {
			return h, true, nil
		}
		if err := d.resume(h); err != nil {
			return Hit{}, false, err
		}
	}
	if d.exited {
		return Hit{}, false, ErrExited
	}
	return Hit{}, false, nil
}

// handleEvent deals with one event, and reports false if none comes within the time.
func (d *Debugger) handleEvent(milliseconds uintptr) bool {
	var event debugEvent
	if d.exited {
		return false
	}
	if ok, _, _ := waitForDebugEvent.Call(uintptr(unsafe.Pointer(&event)), milliseconds); ok == 0 {
		return false
	}
	status := uintptr(dbgContinue)
	switch event.code {
	case createProcessEvent, loadDLLEvent:
		_ = windows.CloseHandle(windows.Handle(event.exception)) // It may be null.
	case exitProcessEvent:
		d.exited = int(event.pid) == d.pid
	case exceptionEvent:
		if !d.handleException(&event) {
			status = dbgNotHandled
		}
	}
	_, _, _ = continueDebugEvent.Call(uintptr(event.pid), uintptr(event.tid), status) // It fails if the child has been killed.
	return true
}

// handleException reports whether the exception is the debugger's doing.
func (d *Debugger) handleException(event *debugEvent) bool {
	code, pc := uint32(event.exception), event.address-d.slide
	if event.tid == d.stepping {
		d.stepping = 0
		_ = d.afterStep() // The next write reports a failure too.
	}
	_, known := d.breakpoints[pc]
	switch {
	case code == statusSingleStep:
		return true
	case code != statusBreakpoint:
		return false
	case !known:
		first := !d.attached
		d.attached = true
		return first
	}
	// If any of this fails, the child has been killed.
	t, err := OpenThread(int(event.tid))
	if err != nil {
		return true
	}
	h := Hit{pc, thread{Thread: t, tid: event.tid}}
	_, _ = t.Suspend()
	_ = t.editContext(func(c threadContext) {
		c.set(contextRip, uint64(event.address))
		h.arguments = [2]uint64{c.get(contextRax), c.get(contextRbx)}
		h.g = uintptr(c.get(contextR14))
	})
	d.hits = append(d.hits, h)
	return true
}

// step has the thread of h run one instruction, calls then, and lets the thread go on.
func (d *Debugger) step(h Hit, then func() error) error {
	d.stepping, d.afterStep = h.tid, then
	if err := h.editContext(func(c threadContext) { c.set(contextEFlags, c.get(contextEFlags)|trapFlag) }); err != nil {
		return d.explain(err)
	}
	if err := d.resume(h); err != nil {
		return err
	}
	return d.handleEventsUntil(func() bool { return d.stepping == 0 })
}

func (d *Debugger) resume(h Hit) error {
	defer h.Close()
	return d.explain(h.Resume())
}

// Duration returns an argument of the Go function at whose first instruction h stands.
// The argument is a [time.Duration], and comes after this many pointers.
func (h Hit) Duration(pointers int) (time.Duration, error) {
	return time.Duration(h.arguments[pointers]), nil
}

func (d *Debugger) detach() {
	// A thread may have run into a breakpoint just before it was cleared.
	for d.handleEvent(5) {
		continue
	}
	_, _, _ = d.poll()
	_, _, _ = debugActiveProcessStop.Call(uintptr(d.pid)) // It fails if the child has ended.
	_ = windows.CloseHandle(d.process)
}
