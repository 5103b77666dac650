package thread

// Safepoint, on the thread itself, is where it stops while suspended and runs bound calls.
// It returns the cause given to [Thread.Interrupt], once, and otherwise nil.
//
// With nothing pending it is one load, inlined on 64-bit systems: cheap enough for an
// interpreter's every step. So a call from the wrong goroutine is noticed only when
// something is pending.
func (t *Thread) Safepoint() error {
	if t.word.Load() == 0 {
		return nil
	}
	return t.safepointSlow()
}

func (t *Thread) safepointSlow() error {
	t.mustBeCaller("Safepoint")
	t.honourRequests()
	if t.word.Load()&callBit != 0 && !t.inCall && t.blockDepth == 0 {
		// Run only the calls queued so far, so that new ones cannot starve the thread's own work.
		for range t.calls.length() {
			t.runNextCall()
			t.honourRequests()
		}
	}
	return t.takeInterrupt()
}

// Interrupt makes t's next [Thread.Safepoint] or [Thread.Serve] return cause, or
// [ErrInterrupted] if cause is nil. If an earlier cause is still waiting, that one stays.
// Interrupt does not resume t, nor end any other wait of its.
func (t *Thread) Interrupt(cause error) {
	t.mustBeMade("Interrupt")
	if cause == nil {
		cause = ErrInterrupted
	}
	t.interrupt.CompareAndSwap(nil, &cause)
	t.word.Or(interruptBit)
	t.notify()
}

func (t *Thread) takeInterrupt() error {
	if t.word.Load()&interruptBit == 0 {
		return nil
	}
	t.word.And(^uint32(interruptBit)) // First, so that a cause stored after the Swap sets it again.
	if cause := t.interrupt.Swap(nil); cause != nil {
		return *cause
	}
	return nil
}

// Blocking, on the thread itself, calls f with t counted as stopped: Suspend succeeds
// at once, f carries on, and t waits for Resume on the way out, even if f panics.
// Wrap I/O, channel operations and C calls in it. It nests.
//
// f must leave alone whatever suspenders inspect, except inside [Thread.Running].
func (t *Thread) Blocking(f func()) {
	t.mustBeCaller("Blocking")
	if f == nil {
		t.refuseNil("Blocking")
	}
	t.block()
	defer t.unblock()
	f()
}

// Running, on the thread itself, undoes [Thread.Blocking] while it calls f, first waiting
// for as long as t is suspended. It is for callbacks from blocking code. Elsewhere it just calls f.
func (t *Thread) Running(f func()) {
	t.mustBeCaller("Running")
	if f == nil {
		t.refuseNil("Running")
	}
	t.running(f)
}

func (t *Thread) running(f func()) {
	if depth := t.blockDepth; depth > 0 {
		t.blockDepth = 1
		t.unblock()
		defer func() {
			t.block()
			t.blockDepth = depth
		}()
	}
	f()
}
