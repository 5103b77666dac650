package tracer

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"
)

// A Debugger stops whichever thread of a child reaches a breakpoint, and leaves the others running.
// Addresses are those of this process. Use it from one goroutine, locked to its thread.
//
// A breakpoint is a trap written into the child's code, so there can be any number of them.
// The child's main thread is not traced, and must not run into one.
type Debugger struct {
	slide uintptr
	// A breakpoint that has been cleared stays here, as false: a thread may have run into it just before.
	breakpoints map[uintptr]bool
	pages       map[uintptr][]byte // of code, as they are in the child
	debuggee                       //nolint:unused // It is empty where nothing can be traced.
}

// A Hit is a thread that stands at a breakpoint, until [Debugger.Resume].
type Hit struct {
	PC uintptr
	thread
}

// Goroutine tells apart the goroutines that are alive at one time.
func (h Hit) Goroutine() uintptr { return h.goroutine() }

// DebuggeeEnvironment returns the variables that a child needs if it is to be attached to.
func DebuggeeEnvironment() []string {
	if runtime.GOOS != "windows" {
		return nil
	}
	// There Go preempts a thread by changing its registers from outside, which could cross with the debugger doing the same.
	return []string{"GODEBUG=" + os.Getenv("GODEBUG") + ",asyncpreemptoff=1"}
}

// Attach traces the threads of p, present and future, and checks that a breakpoint stops one.
// Its arguments are those of [Process.Probe], and thread tid must last as long as the child.
// The error matches [errors.ErrUnsupported] on a system where it can never succeed.
func (p *Process) Attach(tid int, call func(), returned func() bool) (*Debugger, error) {
	d := &Debugger{slide: p.slide, breakpoints: map[uintptr]bool{}, pages: map[uintptr][]byte{}}
	if err := d.attach(p.pid, tid); err != nil {
		return nil, err
	}
	if err := d.probe(p.begin-p.slide, p.end-p.slide, call, returned); err != nil {
		d.Detach()
		return nil, err
	}
	return d, nil
}

// probe expects a hit at begin, and then at end. A step that did not stop would swallow the second.
func (d *Debugger) probe(begin, end uintptr, call func(), returned func() bool) error {
	if err := d.Set(begin, end); err != nil {
		return err
	}
	call()
	for pc := begin; pc != end; {
		h, ok, err := d.Wait(MoveLimit, returned)
		if !ok {
			return cmp.Or[error](err, errNoTrap)
		}
		if pc = h.PC; pc == end {
			err = d.Clear(begin, end)
		}
		if err := errors.Join(err, d.Resume(h)); err != nil {
			return err
		}
	}
	return nil
}

const errNoTrap = unsupportedError("this system accepts breakpoints and single steps, but a thread does not stop at them (gVisor, for one, ignores debug registers)")

// Set puts breakpoints at these instructions.
func (d *Debugger) Set(pcs ...uintptr) error { return d.change(pcs, true) }

// Clear removes the breakpoints at these instructions.
func (d *Debugger) Clear(pcs ...uintptr) error { return d.change(pcs, false) }

// pageSize divides every system's. The changes to one page share a write.
const pageSize = 4096

func (d *Debugger) change(pcs []uintptr, set bool) error {
	const size = uintptr(len(trapInstruction))
	changed := map[uintptr][2]uintptr{} // the first and last offset in each page
	for _, pc := range pcs {
		if d.breakpoints[pc] == set {
			continue
		}
		d.breakpoints[pc] = set
		page, offset := pc&^(pageSize-1), pc%pageSize
		if d.pages[page] == nil {
			d.pages[page] = slices.Clone(ownCode(page, pageSize))
		}
		if set {
			copy(d.pages[page][offset:], trapInstruction)
		} else {
			copy(d.pages[page][offset:], ownCode(pc, size))
		}
		span, ok := changed[page]
		if !ok {
			span[0] = offset
		}
		changed[page] = [2]uintptr{min(span[0], offset), max(span[1], offset)}
	}
	for page, span := range changed {
		if err := d.write(page+span[0]+d.slide, d.pages[page][span[0]:span[1]+size]); err != nil {
			return err
		}
	}
	return nil
}

// Resume lets the thread of h go on. If its breakpoint is still set, that is lifted for one step,
// and another thread may pass unseen meanwhile.
func (d *Debugger) Resume(h Hit) error {
	if !d.breakpoints[h.PC] {
		return d.resume(h)
	}
	if err := d.Clear(h.PC); err != nil {
		return err
	}
	return d.step(h, func() error { return d.Set(h.PC) })
}

// Wait returns the next hit, or false if done has come true or limit has passed first.
// The child's threads receive their signals only during a call of Wait.
func (d *Debugger) Wait(limit time.Duration, done func() bool) (Hit, bool, error) {
	for start, pause := time.Now(), firstPause; ; pause = longer(pause) {
		if h, ok, err := d.poll(); ok || err != nil {
			return h, ok, err
		}
		left := limit - time.Since(start)
		if done() || left <= 0 {
			return Hit{}, false, nil
		}
		d.pause(min(pause, left))
	}
}

// Detach removes the breakpoints and lets every thread go. Resume the hits first.
func (d *Debugger) Detach() {
	_ = d.Clear(slices.Collect(maps.Keys(d.breakpoints))...) // It fails only if the child has ended.
	d.detach()
}

// A wait for a thread polls, since the system's has no time limit. The pauses grow as it lasts.
const firstPause = 10 * time.Microsecond

func longer(pause time.Duration) time.Duration { return min(pause*5/4, time.Millisecond) }
