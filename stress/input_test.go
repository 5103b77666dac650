package stress_test

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

// onLock is a mutex that calls a function before each Lock.
type onLock struct {
	sync.Mutex
	f func()
}

func (l *onLock) Lock() {
	l.f()
	l.Mutex.Lock()
}

func locksThat(f func()) func() sync.Locker { return func() sync.Locker { return &onLock{f: f} } }

func TestUnusableLockGivesAClearError(t *testing.T) {
	for name, c := range map[string]struct {
		newLock func() sync.Locker
		message string
	}{
		"nil factory":    {nil, "the lock factory is nil"},
		"nil lock":       {func() sync.Locker { return nil }, "the lock factory returned nil"},
		"nil pointer":    {func() sync.Locker { return (*sync.Mutex)(nil) }, `(?s)Lock on a new lock did not return.*nil pointer`},
		"factory panics": {func() sync.Locker { panic("no lock today") }, `(?s)the lock factory did not return.*no lock today`},
		"panics":         {locksThat(func() { panic("boom\x1b[2J") }), `(?s)Lock on a new lock did not return.*boom\\x1b`},
		"exits":          {locksThat(func() { os.Exit(7) }), "exit status 7"},
		"exits with 0":   {locksThat(func() { os.Exit(0) }), "exit status 0"},
		"ends goroutine": {locksThat(runtime.Goexit), "runtime.Goexit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := check(t, c.newLock)
			require.Error(t, err)
			assert.Regexp(t, c.message, err.Error())
		})
	}
}

func TestLockThatNeverReturnsGivesAClearError(t *testing.T) {
	t.Parallel()
	_, err := check(t, locksThat(func() { select {} }), impatient)
	assert.ErrorContains(t, err, "Lock on a new lock did not return within")
}

func TestLaterCrashIsAViolationThatNoOptionExcuses(t *testing.T) {
	var calls atomic.Int32
	newLock := locksThat(func() {
		if calls.Add(1) > 10 {
			panic("worn out")
		}
	})
	report, err := check(t, newLock, stress.Only(stress.Exclusion), stress.ExpectFailure(stress.Exclusion), untilFound)
	require.NoError(t, err)
	require.Len(t, report.Failures(), 1)
	v := report.Failures()[0].Violation
	require.NotNil(t, v, "%v", report.Failures()[0])
	assert.True(t, v.Crashed)
	assert.Contains(t, v.Output, "worn out")
}

func TestBadOptionIsRefused(t *testing.T) {
	for message, option := range map[string]stress.Option{
		`unknown scenario "wak"`:  stress.Only("wak"),
		`unknown scenario "x"`:    stress.ExpectFailure("x"),
		"Only needs at least one": stress.Only(),
		"leave no scenario":       stress.Skip(stress.Scenarios()...),
		"the duration is 0s":      stress.Duration(0),
		"the patience is 1ms":     stress.Patience(time.Millisecond),
		"not a replay token":      stress.Replay("wake,1"),
		"function is nil":         stress.Progress(nil),
		"an option is nil":        nil,
	} {
		assert.ErrorContains(t, stress.Validate(option), message)
		_, err := stress.Check(t.Context(), "refused", func() sync.Locker { return noLock{} }, option)
		assert.ErrorContains(t, err, message)
	}
}

func TestRunWithNoScenarioThatAppliesIsAnError(t *testing.T) {
	others := slices.DeleteFunc(stress.Scenarios(), func(s stress.Scenario) bool { return s == stress.Reentrancy })
	_, err := check(t, specimen("yielding").New, stress.Skip(others...))
	assert.ErrorContains(t, err, "no scenario that applies")
}

func TestChildThatNeverReachesTheCallIsExplained(t *testing.T) {
	if stress.InChild() {
		return
	}
	_, err := check(t, specimen("yielding").New)
	assert.ErrorContains(t, err, "before it reached")
}

func TestCancellationEndsTheRun(t *testing.T) {
	testenv.NeedSubprocess(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := stress.Check(ctx, "cancelled", specimen("yielding").New, stress.Duration(time.Hour), stress.Progress(func(stress.Scenario) { cancel() }))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestChildKeepsTheUsersFlagsAndDropsTheTestRunners(t *testing.T) {
	args := stress.TestArgs([]string{"-test.v", "-mine=1", "-test.count", "5", "--test.cpuprofile=x", "word"}, "TestA/b(c)")
	assert.Equal(t, `-test.run=^TestA$/^b\(c\)$`, args[0])
	assert.Equal(t, []string{"-mine=1", "word"}, args[2:])
}
