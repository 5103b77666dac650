package explore

import (
	"errors"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// timerSlack is how late a timer of Go's can fire on an idle machine.
const timerSlack = 1500 * time.Microsecond

// endFreeze lets the others run, and then resumes the frozen thread whose turn it is.
func (r *run) endFreeze() error {
	if _, err := r.settle(); err != nil {
		return err
	}
	s := slices.MinFunc(r.frozen, func(a, b *stop) int { return slices.Index(r.Freezes, a.Freeze) - slices.Index(r.Freezes, b.Freeze) })
	if s.Hold > 0 && !s.held {
		s.held = true
		_, err := r.pump(s.Hold+timerSlack, func() bool { return false })
		return err
	}
	judged := r.e.LockFree && len(r.waiters) == 0 && (r.outwait == 0 || s.Freeze == r.waitedFor)
	if len(r.frozen) > 1 || !judged && !r.describe {
		return r.resume(s)
	}
	if err := r.spend(r.outwait); err != nil {
		return err
	}
	if len(r.frozen) > 1 {
		return r.resume(s)
	}
	if err := r.resumeAndRecord(s); err != nil {
		return err
	}
	if judged {
		r.waiters, r.waitedFor = r.e.waitersFor(s), s.Freeze
	}
	return nil
}

func (r *run) resume(s *stop) error {
	r.frozen, r.stops = slices.DeleteFunc(r.frozen, func(other *stop) bool { return other == s }), append(r.stops, s)
	r.SetFrozen(len(r.frozen))
	if len(r.frozen) == 0 {
		if err := r.stopWatching(); err != nil {
			return err
		}
	}
	return r.debugger.Resume(s.hit)
}

// resumeAndRecord resumes s, the only frozen thread, and records the goroutines as they were at that moment.
//
// A dump stops the world, so it cannot be taken during a freeze. But it can be begun: the runtime
// stops all the others, and stops the frozen thread too as soon as that is resumed.
func (r *run) resumeAndRecord(s *stop) (err error) {
	r.shielded = true
	defer func() { r.shielded = false }()
	// If the monitor does not answer, the body has begun to stop the world, and everybody waits for that.
	if _, answered, err := r.census(5 * child.MaxBeat); !answered {
		return errors.Join(err, r.resume(s))
	}
	r.send(child.DumpAll)
	begun, err := r.pump(time.Second, func() bool { return r.Started(child.Monitor) && r.tracer.Asleep(r.Thread(child.Monitor)) })
	if err = errors.Join(err, r.resume(s)); err == nil {
		err = r.awaitAnswer()
	}
	if begun && r.answered() { // The resumed thread may have ended the process since.
		s.goroutines = r.withoutOld(r.Goroutines())
	}
	return err
}

func (r *run) describeStops() (stops []Stop) {
	for _, s := range r.stops {
		stop := Stop{Freeze: s.Freeze, Recorded: s.goroutines != nil}
		stop.Stack, stop.Others = s.split()
		for _, pc := range s.passed {
			if at := tracer.Source(tracer.SiteStack(pc)); at.UserCode() {
				stop.Meanwhile = append(stop.Meanwhile, at)
			}
		}
		stops = append(stops, stop)
	}
	return stops
}

// split returns the stack of the frozen goroutine, and the other goroutines.
func (s *stop) split() (stack []tracer.Frame, others []child.Goroutine) {
	stack = tracer.SiteStack(s.PC)
	at := tracer.Source(stack)
	onLine := func(f tracer.Frame) bool { return f.File == at.File && f.Line == at.Line }
	inFunction := func(f tracer.Frame) bool { return f.Function == at.Function }
	// It has mostly not moved at all. But the runtime cannot stop it at every instruction, and
	// on Windows only at a call, so it may have left its line, its function or all the user's code.
	for _, suits := range []func(child.Goroutine) bool{
		func(g child.Goroutine) bool { return slices.ContainsFunc(g.Stack, onLine) },
		func(g child.Goroutine) bool {
			return g.Creator.Function == "sync.(*WaitGroup).Go" && !slices.ContainsFunc(g.Stack, tracer.Frame.UserCode)
		},
		func(g child.Goroutine) bool { return slices.ContainsFunc(g.Stack, inFunction) },
		func(child.Goroutine) bool { return true },
	} {
		i := slices.IndexFunc(s.goroutines, func(g child.Goroutine) bool { return g.Running() && suits(g) })
		if i < 0 {
			continue
		}
		callers := s.goroutines[i].Stack
		if depth := slices.IndexFunc(callers, inFunction); depth >= 0 {
			stack = append(stack[:slices.Index(stack, at)+1], callers[depth+1:]...)
		}
		return stack, slices.Delete(slices.Clone(s.goroutines), i, i+1)
	}
	return stack, slices.Clone(s.goroutines)
}
