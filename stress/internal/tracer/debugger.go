package tracer

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// A Debugger stops whichever thread of a child reaches a breakpoint, and leaves the others running.
// Addresses are those of this process. Use it from one goroutine, locked to its thread.
//
// A breakpoint is a trap written into the child's code, so there can be any number of them.
// The child's main thread is not traced, and must not run into one.
type Debugger struct {
	slide   uintptr
	active  []uintptr        // the breakpoints, in order
	everSet map[uintptr]bool // a thread may have run into one just before it was cleared
	debuggee
}

// A Hit is a thread that stands at a breakpoint, until [Debugger.Resume].
type Hit struct {
	PC uintptr
	thread
}

// Attach traces the threads of p, present and future, and checks that a breakpoint stops one.
// Its arguments are those of [Process.Probe], and thread tid must last as long as the child.
// The error matches [errors.ErrUnsupported] on a system where it can never succeed.
func (p *Process) Attach(tid int, call func(), returned func() bool) (*Debugger, error) {
	d := &Debugger{slide: p.slide, everSet: map[uintptr]bool{}}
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
func (d *Debugger) Set(pcs ...uintptr) error {
	pcs = slices.DeleteFunc(slices.Sorted(slices.Values(pcs)), d.isSet)
	if len(pcs) == 0 {
		return nil
	}
	for _, pc := range pcs {
		d.everSet[pc] = true
	}
	d.active = mergeSorted(d.active, slices.Compact(pcs))
	return d.patch(pcs)
}

// mergeSorted takes time in proportion to how much of a lies after the start of b.
func mergeSorted(a, b []uintptr) []uintptr {
	for len(b) > 0 {
		at, _ := slices.BinarySearch(a, b[0])
		n := len(b)
		if at < len(a) {
			n, _ = slices.BinarySearch(b, a[at])
		}
		a, b = slices.Insert(a, at, b[:n]...), b[n:]
	}
	return a
}

// Clear removes the breakpoints at these instructions.
func (d *Debugger) Clear(pcs ...uintptr) error {
	var cleared []uintptr
	for _, pc := range slices.Backward(slices.Sorted(slices.Values(pcs))) {
		if i, set := slices.BinarySearch(d.active, pc); set {
			d.active, cleared = slices.Delete(d.active, i, i+1), append(cleared, pc)
		}
	}
	slices.Reverse(cleared)
	return d.patch(cleared)
}

func (d *Debugger) isSet(pc uintptr) bool {
	_, set := slices.BinarySearch(d.active, pc)
	return set
}

// patch brings the child's code up to date at pcs, which are in order. Neighbours share one write.
func (d *Debugger) patch(pcs []uintptr) error {
	const widestGap = 4096
	for len(pcs) > 0 {
		n := 1
		for n < len(pcs) && pcs[n]-pcs[n-1] <= widestGap {
			n++
		}
		first, last := pcs[0], pcs[n-1]
		code := slices.Clone(ownCode(first, last-first+uintptr(len(trapInstruction))))
		for i, _ := slices.BinarySearch(d.active, first); i < len(d.active) && d.active[i] <= last; i++ {
			copy(code[d.active[i]-first:], trapInstruction)
		}
		if err := d.write(first+d.slide, code); err != nil {
			return err
		}
		pcs = pcs[n:]
	}
	return nil
}

// Resume lets the thread of h go on. If its breakpoint is still set, that is lifted for one step,
// and another thread may pass unseen meanwhile.
func (d *Debugger) Resume(h Hit) error {
	if d.isSet(h.PC) {
		if err := d.write(h.PC+d.slide, ownCode(h.PC, uintptr(len(trapInstruction)))); err != nil {
			return err
		}
		if err := d.step(h); err != nil {
			return err
		}
		if err := d.patch([]uintptr{h.PC}); err != nil {
			return err
		}
	}
	return d.resume(h)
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
	_ = d.Clear(d.active...) // It fails only if the child has ended.
	d.detach()
}

// A wait for a thread polls, since the system's has no time limit. The pauses grow as it lasts.
const firstPause = 10 * time.Microsecond

func longer(pause time.Duration) time.Duration { return min(pause*5/4, time.Millisecond) }
