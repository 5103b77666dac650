//go:build amd64 || 386 || arm64

package tracer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errSignalled reports a signal whose handler the walk cannot follow.
var errSignalled = errors.New("the thread received a signal")

// A tracee is one thread under ptrace. It is either stopped, with regs current, or moving.
type tracee struct {
	pid, tid int
	regs     unix.PtraceRegs
	moving   bool
	request  int         // what set it moving: PTRACE_SINGLESTEP or PTRACE_CONT
	watching bool        // breakpoints are set
	preempt  bool        // a SIGURG is being kept from it
	signal   unix.Signal // to be delivered on detach
}

// ptrace makes the requests that x/sys lacks, or offers without their data argument.
func ptrace(request, tid int, addr, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), addr, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func seize(pid, tid int) (*tracee, error) {
	if err := ptrace(unix.PTRACE_SEIZE, tid, 0, unix.PTRACE_O_EXITKILL); err != nil {
		return nil, fmt.Errorf("ptrace is not available: %w", err)
	}
	t := &tracee{pid: pid, tid: tid, moving: true, request: unix.PTRACE_CONT}
	return t, t.interrupt()
}

func (t *tracee) move(request int) error {
	t.moving, t.request = true, request
	return ptrace(request, t.tid, 0, 0)
}

// wait collects the thread's next stop. It reports false if there is none yet, which
// needs WNOHANG in flags.
func (t *tracee) wait(flags int) (status unix.WaitStatus, stopped bool, err error) {
	got, err := unix.Wait4(t.tid, &status, flags|unix.WALL, nil)
	for errors.Is(err, unix.EINTR) {
		got, err = unix.Wait4(t.tid, &status, flags|unix.WALL, nil)
	}
	switch {
	case got == 0:
		return 0, false, nil
	case err != nil || !status.Stopped():
		return 0, false, ErrExited
	}
	t.moving = false
	switch signal := status.StopSignal(); {
	case isEventStop(status), signal == unix.SIGTRAP:
	case signal == unix.SIGURG:
		t.preempt = true
	default:
		t.signal = signal
	}
	return status, true, nil
}

// isEventStop reports a stop that ptrace itself has caused, with no signal to deliver.
func isEventStop(status unix.WaitStatus) bool { return status>>16 != 0 }

// exitedIfGone turns ptrace's error for a thread that has been killed into ErrExited.
func exitedIfGone(err error) error {
	if errors.Is(err, unix.ESRCH) {
		return ErrExited
	}
	return err
}

// trapped reports whether the thread has finished its step or reached a breakpoint.
func (t *tracee) trapped(flags int) (bool, error) {
	for {
		status, stopped, err := t.wait(flags)
		switch {
		case !stopped:
			return false, err
		case t.signal != 0:
			return false, errSignalled
		case status.StopSignal() == unix.SIGTRAP && !isEventStop(status):
			return true, unix.PtraceGetRegs(t.tid, &t.regs)
		}
		if err := t.move(t.request); err != nil {
			return false, err
		}
	}
}

// interrupt stops a moving thread wherever it is.
func (t *tracee) interrupt() error {
	if err := unix.PtraceInterrupt(t.tid); err != nil {
		return err
	}
	for {
		if _, _, err := t.wait(0); err != nil {
			return err
		}
		// The interrupt can overtake the trap of a step or breakpoint. Left queued, that would kill the child.
		if t.signal != 0 || !t.trapQueued() {
			return unix.PtraceGetRegs(t.tid, &t.regs)
		}
		if err := t.move(unix.PTRACE_CONT); err != nil {
			return err
		}
	}
}

func (t *tracee) trapQueued() bool {
	var queue [8]unix.Siginfo
	args := struct {
		offset       uint64
		flags, count uint32
	}{count: uint32(len(queue))}
	n, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_PEEKSIGINFO, uintptr(t.tid),
		uintptr(unsafe.Pointer(&args)), uintptr(unsafe.Pointer(&queue)), 0, 0)
	for i := 0; errno == 0 && i < int(n); i++ {
		if queue[i].Signo == int32(unix.SIGTRAP) {
			return true
		}
	}
	return false
}

// detach lets the thread go, and hands it the signals that were kept from it.
func (t *tracee) detach() error {
	var err error
	if t.moving {
		err = t.interrupt()
	}
	if err == nil {
		err = t.clearBreakpoints()
	}
	if err == nil {
		err = ptrace(unix.PTRACE_DETACH, t.tid, 0, uintptr(t.signal))
	}
	if errors.Is(err, unix.ESRCH) {
		// It is dying, and its process cannot be reaped until its tracer has reaped it.
		_, _, _ = t.wait(0)
		return ErrExited
	}
	if err == nil && t.preempt {
		// The runtime sends a thread no second request until the first has arrived.
		return unix.Tgkill(t.pid, t.tid, unix.SIGURG)
	}
	return err
}

func (t *tracee) pc() uintptr { return uintptr(t.regs.PC()) }

// read returns the eight bytes of the child's memory at address.
func (t *tracee) read(address uintptr) (uint64, error) {
	var data [8]byte
	_, err := unix.PtracePeekData(t.tid, address, data[:])
	return binary.LittleEndian.Uint64(data[:]), err
}

// readCode returns the child's code at pc. It is short of a longest instruction where the mapping ends.
func (t *tracee) readCode(pc uintptr) ([]byte, error) {
	code := make([]byte, longestInstruction)
	n, err := unix.PtracePeekData(t.tid, pc, code)
	if n > 0 {
		err = nil
	}
	return code[:n], err
}

// sleep is for times too short for time.Sleep, which takes a millisecond.
func sleep(d time.Duration) {
	length := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&length, nil) // A signal only shortens it.
}
