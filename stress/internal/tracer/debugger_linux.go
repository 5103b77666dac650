//go:build amd64 || 386 || arm64

package tracer

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

type debuggee struct {
	pid       int
	memory    *os.File
	awaited   map[int]bool // threads that have been asked to stop
	detaching bool
}

type thread struct{ *tracee }

const waitClone = -1 << 31 // __WCLONE, as the C int that it is

func (d *Debugger) attach(pid, tid int) (err error) {
	d.pid = pid
	const options = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACECLONE
	if err := ptrace(unix.PTRACE_SEIZE, tid, 0, options); err != nil {
		return fmt.Errorf("ptrace is not available: %w", err)
	}
	// Some kernels let code be written only through a thread that the writer traces.
	if d.memory, err = os.OpenFile(fmt.Sprintf("/proc/%d/task/%d/mem", pid, tid), os.O_WRONLY, 0); err == nil {
		err = d.seizeOthers(options)
	}
	if err != nil {
		d.detach()
	}
	return err
}

// seizeOthers traces the remaining threads. One that is seized in the middle of a clone starts a thread
// that is not traced. So each is stopped once, which lets the clone finish, and then the list is read again.
func (d *Debugger) seizeOthers(options uintptr) error {
	for start := time.Now(); ; {
		d.awaited = map[int]bool{}
		for _, tid := range threadsOf(d.pid) {
			// It fails for a thread that is traced already, or has ended.
			if tid != d.pid && ptrace(unix.PTRACE_SEIZE, tid, 0, options) == nil && unix.PtraceInterrupt(tid) == nil {
				d.awaited[tid] = true
			}
		}
		if len(d.awaited) == 0 {
			return nil
		}
		if _, _, err := d.Wait(MoveLimit-time.Since(start), func() bool { return len(d.awaited) == 0 }); err != nil {
			return err
		}
		if len(d.awaited) > 0 {
			return errNoTrap
		}
	}
}

func (d *Debugger) write(address uintptr, code []byte) error {
	n, err := unix.Pwrite(int(d.memory.Fd()), code, int64(address))
	switch {
	case err != nil:
		return fmt.Errorf("cannot write a breakpoint: %w", err)
	case n < len(code):
		return ErrExited
	}
	return nil
}

func (d *Debugger) pause(length time.Duration) { sleep(length) }

// poll deals with the threads that have stopped, until it finds one at a breakpoint.
func (d *Debugger) poll() (Hit, bool, error) {
	for {
		// The child leads a process group. __WCLONE leaves the end of its main thread to whoever started it.
		var status unix.WaitStatus
		tid, err := unix.Wait4(-d.pid, &status, unix.WNOHANG|waitClone, nil)
		switch delete(d.awaited, tid); {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return Hit{}, false, ErrExited
		case tid == 0:
			return Hit{}, false, nil
		case !status.Stopped():
			continue
		}
		// An error means that the thread has been killed, which a later wait reports.
		t := &tracee{pid: d.pid, tid: tid}
		switch pc, trapped := d.rewind(t, status); {
		case trapped && d.breakpoints[pc]:
			return Hit{pc, thread{t}}, true, nil
		case !trapped && !isEventStop(status):
			t.signal = status.StopSignal()
		}
		request := unix.PTRACE_CONT
		if d.detaching && !t.trapQueued() {
			request = unix.PTRACE_DETACH
		}
		_ = ptrace(request, tid, 0, uintptr(t.signal))
	}
}

// rewind reports whether t has run into a breakpoint, and if so sets it back to that instruction.
func (d *Debugger) rewind(t *tracee, status unix.WaitStatus) (pc uintptr, trapped bool) {
	if status.StopSignal() != unix.SIGTRAP || isEventStop(status) || unix.PtraceGetRegs(t.tid, &t.regs) != nil {
		return 0, false
	}
	address := t.pc() - trapOvershoot
	if _, known := d.breakpoints[address-d.slide]; !known {
		return 0, false
	}
	t.regs.SetPC(uint64(address))
	return address - d.slide, unix.PtraceSetRegs(t.tid, &t.regs) == nil
}

// step has the thread of h run one instruction, calls then, and lets the thread go on.
func (d *Debugger) step(h Hit, then func() error) error {
	err := h.move(unix.PTRACE_SINGLESTEP)
	if err == nil {
		// A site is never a system call, so the wait is short. A signal ends the step, and resume delivers it.
		_, err = h.trapped(0)
	}
	if err != nil && !errors.Is(err, errSignalled) {
		return exitedIfGone(err)
	}
	return errors.Join(then(), d.resume(h))
}

func (d *Debugger) resume(h Hit) error {
	if h.preempt {
		_ = unix.Tgkill(d.pid, h.tid, unix.SIGURG) // If it is gone, the next call says so.
	}
	return exitedIfGone(ptrace(unix.PTRACE_CONT, h.tid, 0, uintptr(h.signal)))
}

// Duration returns an argument of the Go function at whose first instruction h stands.
// The argument is a [time.Duration], and comes after this many pointers.
func (h Hit) Duration(pointers int) (time.Duration, error) {
	argument, err := h.argument(pointers)
	return time.Duration(argument), exitedIfGone(err)
}

// detach returns when no thread is traced. Until then the child could not be waited for.
func (d *Debugger) detach() {
	d.detaching = true
	for _, tid := range threadsOf(d.pid) {
		_ = unix.PtraceInterrupt(tid) // It fails for one that is not traced.
	}
	for start, pause := time.Now(), firstPause; ; pause = longer(pause) {
		if _, _, err := d.poll(); err != nil {
			break
		}
		if time.Since(start) > time.Second { // A thread cannot stop, as in a wait for a disk.
			_ = unix.Kill(d.pid, unix.SIGKILL)
		}
		sleep(pause)
	}
	_ = d.memory.Close() // Nothing is buffered.
}
