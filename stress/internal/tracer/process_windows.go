package tracer

import (
	"fmt"
	"sync"

	"golang.org/x/sys/windows"
)

// Steps reports whether a walk visits every instruction, and not just a sample.
const Steps = false

type system struct {
	mu      sync.Mutex
	threads map[int]Thread
}

// TuneThread prepares the calling thread to direct a child. It needs nothing here.
func TuneThread() {}

// Close frees what p holds. Release its walkers first.
func (p *Process) Close() {
	for _, t := range p.threads {
		t.Close()
	}
}

func (p *Process) thread(tid int) (Thread, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t, ok := p.threads[tid]; ok {
		return t, nil
	}
	t, err := OpenThread(tid)
	if err != nil {
		return t, err
	}
	if p.threads == nil {
		p.threads = map[int]Thread{}
	}
	p.threads[tid] = t
	return t, nil
}

// Asleep reports whether thread tid is waiting in the kernel.
func (p *Process) Asleep(tid int) bool {
	pc, err := p.Disturb(tid)
	return err == nil && Waiting(pc)
}

// Busy reports false: this system does not tell whether a thread is waiting for a processor.
func (p *Process) Busy() bool { return false }

// Disturb suspends thread tid for a moment, and returns where it was.
func (p *Process) Disturb(tid int) (pc uintptr, err error) {
	t, err := p.thread(tid)
	if err != nil {
		return 0, err
	}
	if pc, err = t.Suspend(); err != nil {
		return 0, err
	}
	return pc, t.Resume()
}

// A Thread is a thread, of any process, that can be suspended.
type Thread struct{ handle windows.Handle }

var (
	kernel32         = windows.NewLazySystemDLL("kernel32.dll")
	suspendThread    = kernel32.NewProc("SuspendThread")
	getThreadContext = kernel32.NewProc("GetThreadContext")
)

// OpenThread opens the thread with the given id.
func OpenThread(tid int) (Thread, error) {
	// Resolved now: the loader takes locks that a suspended thread may hold.
	for _, proc := range []*windows.LazyProc{suspendThread, getThreadContext} {
		if err := proc.Find(); err != nil {
			return Thread{}, err
		}
	}
	handle, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME|windows.THREAD_GET_CONTEXT|windows.THREAD_SET_CONTEXT, false, uint32(tid))
	if err != nil {
		return Thread{}, fmt.Errorf("OpenThread: %w", err)
	}
	return Thread{handle}, nil
}

// Close closes the handle, and leaves the thread as it is.
func (t Thread) Close() { _ = windows.CloseHandle(t.handle) }

// Suspend stops the thread and returns the address of its next instruction.
func (t Thread) Suspend() (pc uintptr, err error) {
	if count, _, err := suspendThread.Call(uintptr(t.handle)); int32(count) == -1 {
		return 0, fmt.Errorf("SuspendThread: %w", err)
	}
	// SuspendThread only asks; reading the context waits until the thread has stopped.
	if pc, err = t.pc(); err != nil {
		_ = t.Resume()
	}
	return pc, err
}

// Resume undoes one Suspend.
func (t Thread) Resume() error {
	_, err := windows.ResumeThread(t.handle)
	return err
}

// waitStubs holds the system calls in which a thread sleeps. Windows maps ntdll at
// one address in every process.
var waitStubs = sync.OnceValue(func() (stubs []uintptr) {
	ntdll := windows.NewLazySystemDLL("ntdll.dll")
	for _, name := range []string{"NtWaitForSingleObject", "NtWaitForMultipleObjects", "NtWaitForAlertByThreadId", "NtWaitForKeyedEvent", "NtDelayExecution"} {
		if proc := ntdll.NewProc(name); proc.Find() == nil {
			stubs = append(stubs, proc.Addr())
		}
	}
	return stubs
})

// Waiting reports whether a thread suspended at pc was in a kernel wait.
func Waiting(pc uintptr) bool {
	const stubSize = 32
	for _, stub := range waitStubs() {
		if pc-stub < stubSize {
			return true
		}
	}
	return false
}
