//go:build amd64 || 386 || arm64

package tracer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"
)

const simulatedBegin, simulatedEnd = 100, 200

// A simulatedThread runs through the addresses from 0 to simulatedEnd.
type simulatedThread struct {
	at, breakpoint uintptr
	stopped        bool

	stepsOnly          bool // it has no breakpoints, as on arm64
	ignoresBreakpoints bool
	ignoresSteps       bool
	retriesAt          uintptr // a store there fails, and goes back to its load, if it is stepped
}

func (s *simulatedThread) runTo(addresses []uintptr) error {
	if s.stepsOnly {
		return s.move(unix.PTRACE_SINGLESTEP)
	}
	s.breakpoint = addresses[0]
	return s.move(unix.PTRACE_CONT)
}

func (s *simulatedThread) move(request int) error {
	switch step := request == unix.PTRACE_SINGLESTEP; {
	case step && s.ignoresSteps, !step && s.ignoresBreakpoints:
		s.at, s.stopped = simulatedEnd, false
	case step && s.at == s.retriesAt && s.at > 0:
		s.at, s.stopped = s.at-3, true
	case step:
		s.at, s.stopped = s.at+1, true
	default:
		s.at, s.stopped = s.breakpoint, true
	}
	return nil
}

func (s *simulatedThread) clearBreakpoints() error   { return nil }
func (s *simulatedThread) trapped(int) (bool, error) { return s.stopped, nil }
func (s *simulatedThread) pc() uintptr               { return s.at }

func TestProbeSaysWhyAWalkWouldNeverEnd(t *testing.T) {
	for name, c := range map[string]struct {
		thread simulatedThread
		want   error
	}{
		"breakpoints":             {simulatedThread{}, nil},
		"steps":                   {simulatedThread{stepsOnly: true}, nil},
		"ignored debug registers": {simulatedThread{ignoresBreakpoints: true}, errNoTrap},
		"ignored steps":           {simulatedThread{ignoresSteps: true}, errNoTrap},
		"no LSE atomics":          {simulatedThread{stepsOnly: true, retriesAt: 50}, errNoProgress},
	} {
		assert.Equal(t, c.want, probe(&c.thread, simulatedBegin, func() bool { return c.thread.at == simulatedEnd }), name)
	}
}
