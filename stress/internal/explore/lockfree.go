package explore

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// waitersFor returns the goroutines that the body started, and that had not finished by the end of s.
func (e *explorer) waitersFor(s *stop) []child.Goroutine {
	frozenStack, others := s.split()
	root := slices.IndexFunc(others, func(g child.Goroutine) bool { return g.RunsBody })

	// The body's text is its own function, and the test's helpers in which it waits for its goroutines.
	body := tracer.Source(tracer.SiteStack(e.Body))
	inTest := func(f tracer.Frame) bool { return f.File == body.File || strings.HasSuffix(f.File, "_test.go") }
	text := []tracer.Frame{body}
	if root >= 0 {
		for _, f := range others[root].Stack {
			if !strings.Contains(f.Function, ".(") && (inTest(f) || strings.Contains(others[root].State, "WaitGroup")) && f.UserCode() {
				text = append(text, f)
			}
		}
	}
	inBody := func(f tracer.Frame) bool {
		return slices.ContainsFunc(text, func(t tracer.Frame) bool { return t.File == f.File && enclosing(t) == enclosing(f) })
	}

	return slices.DeleteFunc(others, func(g child.Goroutine) bool {
		onLock, at := strings.Contains(g.State, "Mutex"), tracer.Source(g.Stack)
		// One that the code under test has started may just be waiting for work.
		started := inBody(g.Creator) || slices.ContainsFunc(g.Stack, inBody) || onLock && slices.ContainsFunc(g.Stack, inTest)
		// The body's own doing: it joins its goroutines, or has not yet told them to start or stop.
		joining := strings.Contains(g.State, "WaitGroup") && inBody(at)
		directed := root < 0 && !onLock && (inBody(at) || inBody(tracer.Source(frozenStack)))
		return g.RunsBody || !started || joining || directed
	})
}

var closureSuffix = regexp.MustCompile(`(\[\.\.\.\]|[.-](func|gowrap|deferwrap|range)?\d+)+$`)

// enclosing returns the bare name of the declaration in which f's function is written.
// A closure's full name starts with those of the functions that it has been inlined into.
func enclosing(f tracer.Frame) string {
	name := closureSuffix.ReplaceAllString(f.Function, "")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// confirmWait sets first's fault if goroutines are still waiting after a freeze as long as the patience.
func (e *explorer) confirmWait(first *run) error {
	if fault := e.judgeStall(Waited, first.waiters, 0, false); fault != nil {
		first.fault = fault
		return first.conclude(nil)
	}
	patience, _ := first.patience()
	// Most that have not finished are only asleep, or slow.
	for _, outwait := range []time.Duration{2*e.pace.usual + timerSlack, 2*e.pace.slowest + child.MaxBeat, patience} {
		r, err := e.run(plan{Schedule: Schedule{Freezes: first.Freezes}, outwait: outwait, waitedFor: first.waitedFor})
		if err != nil {
			return err
		}
		if r.fault != nil { // So long a freeze may well break a time limit of the body's.
			err = e.closeProcess()
		}
		if err != nil || len(r.waiters) == 0 {
			return err
		}
		first.waiters = r.waiters
	}
	first.fault = e.judgeStall(Waited, first.waiters, patience, true)
	return first.conclude(nil)
}
