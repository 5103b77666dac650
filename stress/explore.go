package stress

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/explore"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// Explore runs body many times, each time with a thread frozen at another place, and fails t if
// a run goes wrong. It finds the races that the race detector cannot, where each access is
// synchronized and their order is what matters.
//
// The body is ordinary Go. It should make what it tests afresh, start a few goroutines, wait
// for them and check the outcome with the [testing.TB] that it is given. Any goroutine may be
// frozen, also one that the code under test starts, at any place outside the standard library.
// The others then run until they finish or block, and the frozen one is resumed. Explore tries
// each place that the body reaches, and then pairs of places, until the [Duration] is over.
//
// A run goes wrong if the body fails, panics, ends the process or never returns, if the race
// detector finds a race, or if a goroutine that it started stays behind for good. The report
// gives the fewest freezes that bring that about, and a command that repeats them.
//
// Like [Run], Explore starts the test binary again and runs t's test there, as far as this call.
// The body runs only in that child. The options that apply are [Duration], [Patience], [Seed],
// [Replay], [AllowSkips] and [LockFree]. On a system that cannot freeze threads the body runs
// in a plain loop, and the test's log says so.
func Explore(t *testing.T, body func(testing.TB), options ...Option) {
	t.Helper()
	found, err := exploreBody(t, body, options)
	switch {
	case err != nil:
		t.Fatal("stress:", printable(err.Error()))
	case found == nil:
	case found.Skipped:
		t.Skip("the body skipped its test")
	case found.failed():
		t.Error(found)
	default:
		t.Log(found)
	}
}

// LockFree has [Explore] check that while one goroutine is frozen, wherever that is, the others
// that the body started can still finish. One that blocks, sleeps or spins until the frozen one is
// resumed fails the test. The body's own wait for its goroutines does not count.
func LockFree() Option {
	return func(c *config) error {
		c.lockFree = true
		return nil
	}
}

// An exploration is the outcome of one call of Explore.
type exploration struct {
	explore.Result
	call   call
	config *config
}

func (x *exploration) failed() bool {
	forbidden := x.NoFreeze != nil && !errors.Is(x.NoFreeze, errors.ErrUnsupported)
	return x.Fault != nil || forbidden && !x.config.allowSkips
}

// exploreBody returns nil in a child that is looking for another call.
func exploreBody(t *testing.T, body func(testing.TB), options []Option) (*exploration, error) {
	entry := reflect.ValueOf(body).Pointer()
	c, err := callIn(t, entry)
	switch {
	case body == nil:
		return nil, errors.New("the body is nil")
	case err != nil:
		return nil, err
	case c.isServed():
		child.ServeBody(t, body)
		t.SkipNow()
	case InChild():
		return nil, nil
	}
	config, err := configureExplore(c, options)
	if err != nil {
		return nil, err
	}
	c.env = tracer.DebuggeeEnvironment()
	x := &exploration{call: c, config: config}
	thread := newTracerThread()
	defer thread.close()
	err = thread.do(func() (err error) {
		x.Result, err = explore.Search(t.Context(), explore.Config{
			Children: bodyChildren{&supervisor{ctx: t.Context(), call: c, config: config}},
			Body:     entry,
			Duration: config.duration,
			Patience: config.patience,
			Seed:     config.seed,
			LockFree: config.lockFree,
			Replay:   config.schedule,
		})
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		x.Result, err = loopInProcess(t, body, config.duration, err), nil
	}
	return x, err
}

// bodyChildren lends a supervisor to a search.
type bodyChildren struct{ *supervisor }

func (s bodyChildren) Open() (*child.Process, *tracer.Process, error) {
	err := s.openChild()
	return s.child, s.tracer, err
}

func (s bodyChildren) Close() error {
	process := s.child
	// Asked first, since the supervisor kills a child that takes too long to end.
	how, _ := process.Exit(0)
	s.closeChild()
	return machineFailure(process, how)
}

func (s bodyChildren) Finish() error { return s.finishChild() }

// loopInProcess is all that can be done where there are no child processes.
func loopInProcess(t *testing.T, body func(testing.TB), duration time.Duration, why error) explore.Result {
	const mostRuns = 100 // Each is a subtest, and so a few lines under -v.
	result := explore.Result{NoFreeze: why}
	for start, ok := time.Now(), true; ok && result.Runs < mostRuns && result.Elapsed < duration; result.Runs++ {
		ok = t.Run("run", func(t *testing.T) { body(t) })
		result.Elapsed = time.Since(start)
	}
	return result
}
