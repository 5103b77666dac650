package stress_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/futex"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/stress/internal/child"
)

func TestEachCallOfRunChecksItsOwnLock(t *testing.T) {
	text, passed := output(t, func() {
		stress.Run(t, specimen("yielding").New, stress.Only(stress.Timeouts), briefly)
		stress.Run(t, specimen("wrong-unit").New, stress.Only(stress.Timeouts), untilFound)
		for i, name := range []string{"wrong-unit", "yielding"} {
			t.Run("odd name (a+b)/[c", func(t *testing.T) {
				t.Parallel()
				stress.Run(t, specimen(name).New, stress.Only(stress.Timeouts), []stress.Option{untilFound, briefly}[i])
			})
		}
	})
	assert.False(t, passed)
	for _, line := range []string{"PASS: %s/timeouts ", "FAIL: %s/timeouts#01 ", "FAIL: %s/odd_name_(a+b)/[c/timeouts ", "PASS: %s/odd_name_(a+b)/[c#01/timeouts "} {
		assert.Contains(t, text, fmt.Sprintf(line, t.Name()))
	}
	assert.NotContains(t, text, "ExpectFailure")
}

func TestExpectedFailureIsReportedAndPasses(t *testing.T) {
	needFreezing(t)
	text, passed := output(t, func() {
		stress.Run(t, specimen("ticket").New, stress.Only(stress.Reacquire), stress.ExpectFailure(stress.Suspend), impatient, untilFound)
	})
	assert.True(t, passed, text)
	assert.Contains(t, text, "violation (expected) of reacquire")
	assert.Contains(t, text, "PASS: "+t.Name()+"/suspend/reacquire")
}

func TestScenarioThatCannotRunFailsUnlessSkipsAreAllowed(t *testing.T) {
	text, passed := output(t, func() {
		newMutex := func() *sync.Mutex { return new(sync.Mutex) }
		stress.Run(t, newMutex, stress.Only(stress.Reentrancy))
		stress.Run(t, newMutex, stress.Only(stress.Reentrancy), stress.AllowSkips())
	})
	assert.False(t, passed)
	assert.Contains(t, text, "FAIL: "+t.Name()+"/reentrancy ")
	assert.Contains(t, text, "SKIP: "+t.Name()+"/reentrancy#01 ")
	assert.Contains(t, text, "not declared reentrant")
	assert.Contains(t, text, "stress.AllowSkips()")
}

func TestScenarioCutShortFailsOnlyIfThatViolationDoes(t *testing.T) {
	text, passed := output(t, func() {
		newLock, both := func() noLock { return noLock{} }, stress.Only(stress.Exclusion, stress.Signals)
		stress.Run(t, newLock, both, untilFound)
		stress.Run(t, newLock, both, untilFound, stress.ExpectFailure(stress.Exclusion))
		stress.Run(t, newLock, both, untilFound, stress.ExpectFailure(stress.Signals))
	})
	assert.False(t, passed)
	for _, line := range []string{"FAIL: %s/signals ", "SKIP: %s/signals#01 ", "FAIL: %s/signals#02 "} {
		assert.Contains(t, text, fmt.Sprintf(line, t.Name()))
	}
	assert.Contains(t, text, "Fix the exclusion violation")
	assert.NotContains(t, text, "AllowSkips")
}

const outsideTest = `package mylock

import (
	"flag"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/threadcritical/threadcritical/stress"
)

type Lock struct{ next, serving atomic.Int32 }

func (l *Lock) Lock() {
	for mine := l.next.Add(1) - 1; l.serving.Load() != mine; { // takes a ticket
		runtime.Gosched()
	}
}

func (l *Lock) Unlock() { l.serving.Add(1) }

var torture = flag.Bool("torture", false, "")

func TestLock(t *testing.T) {
	if *torture {
		stress.Run(t, func() *Lock { return new(Lock) }, stress.Only(stress.Reacquire))
	}
}
`

// An outsideModule is a user's module that requires this one.
type outsideModule struct {
	t           *testing.T
	dir, goTool string
}

func newOutsideModule(t *testing.T, files map[string]string) outsideModule {
	m := outsideModule{t: t, goTool: testenv.GoTool(t), dir: testenv.TempDir(t)}
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	require.NoError(t, err)
	const module = "github.com/threadcritical/threadcritical"
	files["go.mod"] = fmt.Sprintf("module mylock\ngo 1.26.0\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	files["go.sum"] = string(sums)
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(m.dir, name), []byte(content), 0o600))
	}
	return m
}

// fails runs a command in the module, which must fail, and returns its output.
func (m outsideModule) fails(name string, args ...string) string {
	cmd := exec.CommandContext(m.t.Context(), name, args...)
	cmd.Dir = m.dir
	cmd.Env = append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off", "PATH="+filepath.Dir(m.goTool)+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	require.Error(m.t, err, "%s", out)
	return string(out)
}

// submatches returns the first group of each match of pattern in text.
func submatches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func TestOutsideModuleReadsItsOwnLineAndCanReplayIt(t *testing.T) {
	needStepping(t)
	t.Parallel()
	module := newOutsideModule(t, map[string]string{"lock_test.go": outsideTest})
	const window = `lock_test.go:1[56] \(mylock.\(\*Lock\).Lock\)`
	text := module.fails("go", "test", "-torture")
	assert.Regexp(t, "contender was frozen.* at .*"+window, text)
	assert.Contains(t, text, "// takes a ticket")
	assert.Contains(t, text, "stress.ExpectFailure(stress.Reacquire)")
	assert.Regexp(t, "holder was stuck in Lock, at .*"+window, text)
	commands := submatches(`Replay: (.*)`, text)
	require.Len(t, commands, 1, text)
	assert.Regexp(t, "contender was frozen.* at .*"+window, module.fails("sh", "-c", commands[0]))
}

// oddlyNamed has methods that the harness does not know, and some that only sound like locking.
type oddlyNamed struct{ mu sync.Mutex }

func (l *oddlyNamed) Lock()                           { l.mu.Lock() }
func (l *oddlyNamed) Unlock()                         { l.mu.Unlock() }
func (*oddlyNamed) TryLock(context.Context) bool      { return false }
func (*oddlyNamed) TryLockTimeout(time.Duration) bool { return false }
func (*oddlyNamed) RLock()                            {}
func (*oddlyNamed) IsLocked() bool                    { return false }
func (*oddlyNamed) Clock() time.Time                  { return time.Time{} }
func (l *oddlyNamed) RLocker() sync.Locker            { return l }

func TestDefaultRunPassesAnOrdinaryLockAndSaysWhatItLeftOut(t *testing.T) {
	text, passed := output(t, func() { stress.Run(t, func() *oddlyNamed { return new(oddlyNamed) }, briefly) })
	assert.True(t, passed, text)
	assert.Contains(t, text, "not run: [release reacquire wake frozen-waiters frozen-holder]; pass stress.SuspendSafe()")
	assert.Contains(t, text, "not exercised: RLock(); TryLock(context.Context) bool; TryLockTimeout(time.Duration) bool;")
	assert.NotContains(t, text, "/suspend/")
}

func TestOptionsChooseWhichSuspendScenariosRun(t *testing.T) {
	others := stress.Skip(stress.Exclusion, stress.LostWake, stress.Timeouts, stress.Signals, stress.Fairness)
	for name, c := range map[string]struct {
		options   []stress.Option
		run, left int
	}{
		"claimed":          {[]stress.Option{stress.SuspendSafe()}, 5, 0},
		"claimed and skip": {[]stress.Option{stress.SuspendSafe(), stress.Skip(stress.Suspend)}, 1, 0},
		"expected":         {[]stress.Option{stress.ExpectFailure(stress.Wake), stress.Skip(stress.Release)}, 1, 3},
		"only":             {[]stress.Option{stress.Only(stress.Wake, stress.FrozenHolder)}, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := check(t, specimen("yielding").New, append(c.options, others, briefly)...)
			require.NoError(t, err)
			assert.Len(t, report.Results, c.run)
			assert.Len(t, report.Unclaimed, c.left)
			assert.Empty(t, report.Failures())
		})
	}
}

type timedLocker interface {
	sync.Locker
	TryLockFor(time.Duration) bool
}

// overlapsWhenJudged lets in a timed wait of the length that only Timeouts uses.
type overlapsWhenJudged struct{ timedLocker }

func (l overlapsWhenJudged) TryLockFor(d time.Duration) bool {
	return d == child.JudgedTimeout || l.timedLocker.TryLockFor(d)
}

func TestFaultOfASubtestThatIsOverFailsTheOneThatFindsIt(t *testing.T) {
	text, passed := output(t, func() {
		stress.Run(t, func() sync.Locker { return overlapsWhenJudged{specimen("bounded-sleep").New().(timedLocker)} }, stress.Only(stress.Exclusion, stress.Timeouts), briefly)
	})
	assert.False(t, passed)
	assert.Contains(t, text, "PASS: "+t.Name()+"/exclusion ")
	assert.Contains(t, text, "FAIL: "+t.Name()+"/timeouts ")
	assert.Contains(t, text, "violation of exclusion")
}

func TestLoopOverAMapChecksEachLockUnderItsOwnName(t *testing.T) {
	text, passed := output(t, func() {
		// The child takes the entries in the opposite order, as it may with a map.
		locks := []func() sync.Locker{func() sync.Locker { return new(sync.Mutex) }, func() sync.Locker { return noLock{} }}
		for i := range locks {
			if stress.InChild() {
				i = 1 - i
			}
			stress.Run(t, locks[i], stress.Only(stress.Exclusion), []stress.Option{briefly, untilFound}[i])
		}
	})
	assert.False(t, passed)
	assert.Contains(t, text, "PASS: "+t.Name()+"/exclusion ")
	assert.Contains(t, text, "FAIL: "+t.Name()+"/exclusion#01 ")
}

func TestLoopThatTheChildCouldMixUpIsRefused(t *testing.T) {
	text, passed := output(t, func() {
		for _, l := range map[string]sync.Locker{"a": new(sync.Mutex), "b": new(sync.Mutex)} {
			stress.Run(t, func() sync.Locker { return l }, stress.Only(stress.Fairness), briefly)
		}
	})
	assert.False(t, passed)
	assert.Contains(t, text, "give each its own t.Run")
}

func TestCallInsideABubbleIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := stress.ExploreQuietly(t, func(testing.TB) {})
		assert.ErrorContains(t, err, "inside a synctest bubble")
	})
}

// A user's lock, with a lost wake, on package futex.
type futexLock struct{ word atomic.Uint32 }

func (l *futexLock) Lock() {
	for !l.word.CompareAndSwap(0, 1) {
		futex.Wait(&l.word, 1)
	}
}

func (l *futexLock) Unlock() { l.word.Store(0) }

func TestLockBuiltOnOursIsShownAtItsOwnLine(t *testing.T) {
	needStepping(t)
	v := violation(t, func() sync.Locker { return new(futexLock) }, stress.LostWake)
	assert.Regexp(t, `stuck in Lock, at .*run_test.go:\d+ .*futexLock`, v.String())
}
