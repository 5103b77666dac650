//go:build amd64 || 386 || arm64

package tracer

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Probe checks that a thread can really be stepped, and stopped at a breakpoint. Some systems accept
// the requests and do not carry them out, and a walk would then never end. Thread tid must be idle.
// call has it make one call that could be walked, and returned reports when that is over.
func (p *Process) Probe(tid int, call func(), returned func() bool) error {
	// Its way out of the wait passes an atomic operation, which is part of the test.
	for start := time.Now(); !p.Asleep(tid) && time.Since(start) < time.Second; {
		sleep(firstPause)
	}
	t, err := seize(p.pid, tid)
	if t == nil {
		return err
	}
	if err == nil {
		call()
		err = probe(t, p.begin, returned)
	}
	if errors.Is(err, errSignalled) { // The thread did stop for its tracer.
		err = nil
	}
	return errors.Join(err, t.detach())
}

// A steppable is the part of a [tracee] that a probe uses.
type steppable interface {
	runTo(addresses []uintptr) error
	clearBreakpoints() error
	move(request int) error
	trapped(flags int) (bool, error)
	pc() uintptr
}

const errNoProgress = unsupportedError("a stepped thread never gets past an atomic operation or a read of the clock (on arm64, stepping needs LSE atomics)")

func probe(t steppable, begin uintptr, returned func() bool) error {
	// Nothing on the way is a loop, but for one that retries when it has been interrupted.
	const mostVisits = 500
	for visits := map[uintptr]int{}; visits[begin] == 0; {
		if err := t.runTo([]uintptr{begin}); err != nil {
			return err
		}
		if err := awaitTrap(t, returned); err != nil {
			return err
		}
		if visits[t.pc()]++; visits[t.pc()] == mostVisits {
			return errNoProgress
		}
	}
	if err := errors.Join(t.clearBreakpoints(), t.move(unix.PTRACE_SINGLESTEP)); err != nil {
		return err
	}
	if err := awaitTrap(t, returned); err != nil || t.pc() != begin {
		return err
	}
	return errNoProgress
}

func awaitTrap(t steppable, returned func() bool) error {
	for start, pause := time.Now(), firstPause; !returned() && time.Since(start) < MoveLimit; pause = longer(pause) {
		if trapped, err := t.trapped(unix.WNOHANG); trapped || err != nil {
			return err
		}
		sleep(pause)
	}
	return errNoTrap
}
