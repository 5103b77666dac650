//go:build amd64 || 386 || arm64

package tracer

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// walkCache keeps what one walk has learned of the code, for the next.
type walkCache struct {
	instructions map[uintptr]instruction
	loopExits    map[uintptr]bool // the ones that a loop has been seen to take
}

// A stepper runs the lock's code one instruction at a time. It runs each call into
// the runtime whole, and stops where that call returns. So the thread is never frozen
// with one of the runtime's locks, and if it sleeps, it freezes as soon as it is back.
type stepper struct {
	*tracee
	process *Process
	options WalkOptions

	begun     bool      // it has reached the start of the call
	targets   []uintptr // where the moving thread is to stop; nil during a step
	mayBlock  bool      // the move under way can sleep
	arrived   bool      // it has reached a stop that Next has not reported
	touched   bool      // since the last stop, it may have used memory that other threads share
	last      Stop
	cgoReturn uintptr // where the C call under way comes back to Go
	loops     loopFinder
}

// Walk takes hold of thread tid, which must be idle, to follow the next call that it makes.
func (p *Process) Walk(tid int, options WalkOptions) (Walker, error) {
	if p.instructions == nil {
		p.walkCache = walkCache{map[uintptr]instruction{}, map[uintptr]bool{}}
	}
	t, err := seize(p.pid, tid)
	if t == nil {
		return nil, err
	}
	s := &stepper{tracee: t, process: p, options: options}
	if err == nil {
		err = s.moveTo(p.begin)
	}
	if err != nil {
		return nil, errors.Join(err, t.detach())
	}
	return s, nil
}

func (s *stepper) Release() error { return s.detach() }

func (s *stepper) Next(linger func() error) (Stop, error) { return outcome(s.next(linger)) }

// skipLimit is how long SkipTo waits for its breakpoint. That is ample unless a long loop is on the way.
const skipLimit = 30 * time.Millisecond

func (s *stepper) SkipTo(to Stop) (Stop, error) {
	target := to.PC
	// The way back from C is known only to a walk that went in by steps.
	if at := s.process.place(target); at.kind == native || at.atomic() {
		target = to.Caller
	}
	if s.moving || s.arrived || s.signal != 0 || target == 0 || target == s.pc() || maxBreakpoints == 0 {
		return s.Next(nil)
	}
	s.last.Caller = to.Caller
	return outcome(s.runFor(max(skipLimit, s.options.Spin), target, s.process.end))
}

func outcome(stop Stop, err error) (Stop, error) {
	if errors.Is(err, errSignalled) {
		return Stop{State: Lost}, nil
	}
	return stop, exitedIfGone(err)
}

func (s *stepper) next(linger func() error) (Stop, error) {
	if s.signal != 0 {
		return Stop{}, errSignalled
	}
	if !s.moving && !s.arrived {
		if exits := s.loops.exits(s.process); len(exits) > 0 {
			return s.runLoop(exits)
		}
		if err := s.step(); err != nil {
			return Stop{}, err
		}
	}
	for start, pause := time.Now(), firstPause; ; pause = longer(pause) {
		if err := s.collect(); err != nil {
			return Stop{}, err
		}
		switch {
		case s.arrived:
			s.arrived = false
			return s.last, nil
		case s.begun && pause > firstPause && s.process.Asleep(s.tid):
			if linger == nil {
				return Stop{State: Asleep, PC: s.last.PC, Caller: s.last.Caller}, nil
			}
			if err := linger(); err != nil {
				return Stop{}, err
			}
			linger = nil
		case time.Since(start) > MoveLimit:
			return Stop{State: Lost}, nil
		default:
			sleep(pause)
		}
	}
}

func (s *stepper) Poll() error {
	err := s.collect()
	if errors.Is(err, errSignalled) {
		return nil
	}
	return err
}

// collect deals with the thread's traps until it arrives at a stop, or has none to report.
// It returns now and then in any case: without breakpoints, a loop in the runtime is stepped for as long as it lasts.
func (s *stepper) collect() error {
	for start := time.Now(); s.moving && time.Since(start) < 100*time.Millisecond; {
		flags := 0
		if s.mayBlock {
			flags = unix.WNOHANG
		}
		if trapped, err := s.trapped(flags); !trapped || err != nil {
			return err
		}
		if err := s.onTrap(); err != nil {
			return err
		}
	}
	return nil
}

// onTrap decides whether the place that the thread has reached is a stop, and moves it on if not.
func (s *stepper) onTrap() error {
	pc := s.pc()
	if s.targets != nil && !slices.Contains(s.targets, pc) {
		return s.moveTo(s.targets...)
	}
	s.targets, s.begun = nil, true
	if pc == s.cgoReturn {
		s.cgoReturn = 0
	}
	if pc == s.process.end {
		s.last, s.arrived = Stop{State: Returned}, true
		return nil
	}
	at := s.process.place(pc)
	switch at.kind {
	case harness:
		return s.step()
	case libraryCode:
		return s.stepOut(at)
	}
	next, err := s.instruction()
	if err != nil {
		return err
	}
	s.last.PC, s.last.Equivalent, s.last.Shared = pc, !s.touched, !next.private
	s.arrived, s.touched = true, false
	if at.own {
		s.last.Caller = pc
	}
	return nil
}

// stepOut moves the thread out of the runtime or library function that it has entered.
func (s *stepper) stepOut(at *place) error {
	function := at.outermost().Function
	if at.offset != 0 && function != "runtime.duffzero" && function != "runtime.duffcopy" {
		// Not called, but returned to: the C function is done.
		if s.cgoReturn == 0 {
			s.last, s.arrived = Stop{State: Lost}, true
			return nil
		}
		return s.moveTo(s.cgoReturn)
	}
	back, err := s.returnAddress()
	if err != nil {
		return err
	}
	if function != "runtime.cgocall" {
		return s.moveTo(back)
	}
	cFunction, err := s.argument(0)
	if err != nil {
		return err
	}
	s.cgoReturn = back
	return s.moveTo(uintptr(cFunction), back)
}

// moveTo sets the thread moving until it reaches one of targets.
func (s *stepper) moveTo(targets ...uintptr) error {
	s.targets, s.mayBlock, s.touched = targets, true, true
	if maxBreakpoints == 0 {
		next, err := s.instruction()
		if err != nil {
			return err
		}
		s.mayBlock = next.systemCall || !s.begun
	}
	return s.runTo(targets)
}

func (s *stepper) step() error {
	next, err := s.instruction()
	if err != nil {
		return err
	}
	if err := s.clearBreakpoints(); err != nil {
		return err
	}
	s.mayBlock, s.touched = next.systemCall, s.touched || !next.private
	s.loops.visit(s.pc())
	return s.move(unix.PTRACE_SINGLESTEP)
}

func (s *stepper) instruction() (instruction, error) {
	known, ok := s.process.instructions[s.pc()]
	if !ok {
		code, err := s.readCode(s.pc())
		if err != nil {
			return instruction{}, err
		}
		known = decode(s.pc(), code)
		s.process.instructions[s.pc()] = known
	}
	return known, nil
}

// runLoop lets the loop that the thread is in run at full speed, until it takes one of exits.
func (s *stepper) runLoop(exits []uintptr) (Stop, error) {
	inLoop := s.pc()
	if s.process.place(inLoop).atomic() {
		inLoop = s.last.Caller
	}
	stop, err := s.runFor(s.options.Spin, exits...)
	if stop.State == Frozen {
		s.process.loopExits[stop.PC] = true
	}
	if err != nil || stop.State != Lost || !s.moving || !s.options.StopInLoop || inLoop == 0 {
		return stop, err
	}
	if err := s.interrupt(); err != nil {
		return Stop{}, err
	}
	if s.signal != 0 {
		return Stop{}, errSignalled
	}
	stop, err = s.runFor(s.options.Spin, append(exits[:min(len(exits), max(maxBreakpoints-1, 0))], inLoop)...)
	stop.Endless = stop.State == Frozen && stop.PC == inLoop
	return stop, err
}

// runFor runs the lock's code at full speed, for at most limit, until it reaches one of targets.
func (s *stepper) runFor(limit time.Duration, targets ...uintptr) (Stop, error) {
	if err := s.moveTo(targets...); err != nil {
		return Stop{}, err
	}
	for start, pause := time.Now(), firstPause; time.Since(start) < limit; pause = longer(pause) {
		sleep(pause)
		trapped, err := s.trapped(unix.WNOHANG)
		if err != nil {
			return Stop{}, err
		}
		if trapped {
			if err := s.onTrap(); err != nil {
				return Stop{}, err
			}
			return s.next(nil)
		}
	}
	return Stop{State: Lost}, nil
}
