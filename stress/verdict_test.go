package stress_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/testlocks"
)

func needMeansToCatch(t *testing.T, s testlocks.Specimen) {
	t.Helper()
	switch {
	case s.Narrow:
		needStepping(t)
	case s.Breaks == stress.Release || s.Breaks == stress.Reacquire:
		needFreezing(t)
	}
}

func TestBrokenLockIsCaughtWithTheRightProperty(t *testing.T) {
	for _, s := range testlocks.Broken() {
		t.Run(s.Name, func(t *testing.T) {
			needMeansToCatch(t, s)
			t.Parallel()
			v := violation(t, s.New, s.Breaks, s.Options()...)
			assert.Equal(t, s.Breaks, v.Property, "%v", v)
			assert.False(t, v.Crashed || v.Race, "%v", v)
			if s.Narrow {
				assert.NotEmpty(t, append(v.Frozen, v.Stuck...), "no line is named: %v", v)
			}
			t.Log(v)
		})
	}
}

func TestSoundLockPassesEveryScenario(t *testing.T) {
	for _, s := range testlocks.Sound() {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			report, err := check(t, s.New, s.Options(stress.Duration(500*time.Millisecond))...)
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(report.Results)+len(report.Unclaimed), len(stress.Scenarios())-2)
			assert.Equal(t, s.TrustsWaiters, len(report.Unclaimed) > 0)
			assert.Empty(t, report.Unexercised)
			assert.Empty(t, report.Note)
			for _, result := range report.Results {
				if result.Verdict == stress.Skipped && !testenv.CanFreeze() {
					continue
				}
				assert.Equal(t, stress.Pass, result.Verdict, "%s: %v", result.Scenario, result)
				assert.Positive(t, result.Probes+result.Laps, result.Scenario)
			}
		})
	}
}

func TestScenarioWithNoTimeStillProbes(t *testing.T) {
	needStepping(t)
	t.Parallel()
	report, err := check(t, specimen("yielding").New, stress.SuspendSafe(), stress.Skip(stress.Fairness), stress.Duration(time.Nanosecond))
	require.NoError(t, err)
	require.NotEmpty(t, report.Results)
	for _, result := range report.Results {
		assert.Equal(t, stress.Pass, result.Verdict, "%s: %v", result.Scenario, result)
		assert.Positive(t, result.Probes, result.Scenario)
	}
}

func TestLapsAloneAreNoPassWhereThreadsCanBeStepped(t *testing.T) {
	assert.True(t, stress.CheckedNothing(stress.Result{Technique: stress.Running}))
	assert.True(t, stress.CheckedNothing(stress.Result{Technique: stress.Stepping, Laps: 9}))
	assert.False(t, stress.CheckedNothing(stress.Result{Technique: stress.Running, Laps: 9}))
	assert.False(t, stress.CheckedNothing(stress.Result{Technique: stress.Stepping, Probes: 1}))
}

func TestSyncMutexFailsWhereAWaiterIsTrusted(t *testing.T) {
	for _, scenario := range []stress.Scenario{stress.Reacquire, stress.Wake} {
		t.Run(string(scenario), func(t *testing.T) {
			needFreezing(t)
			t.Parallel()
			v := violation(t, func() sync.Locker { return new(sync.Mutex) }, scenario)
			assert.Contains(t, v.Frozen[0].At.File, "sync/mutex.go")
			require.NotEmpty(t, v.Stuck)
			assert.Contains(t, v.Stuck[0].At.Function, "lockSlow")
		})
	}
}

// glacial polls more slowly than the patience that its test gives it.
type glacial struct{ held atomic.Bool }

func (l *glacial) Lock() {
	for !l.held.CompareAndSwap(false, true) {
		time.Sleep(400 * time.Millisecond)
	}
}

func (l *glacial) Unlock() { l.held.Store(false) }

func TestLockSlowerThanThePatienceIsNotBlamed(t *testing.T) {
	needFreezing(t)
	t.Parallel()
	report, err := check(t, func() sync.Locker { return new(glacial) }, stress.Only(stress.Wake), impatient, briefly)
	require.NoError(t, err)
	assert.Equal(t, stress.Pass, report.Results[0].Verdict, "%v", report.Results[0])
}

// collecting stops the world in Unlock, which a frozen thread with a P holds up.
type collecting struct{ held atomic.Bool }

func (l *collecting) Lock() {
	for !l.held.CompareAndSwap(false, true) {
		continue
	}
}

func (l *collecting) Unlock() {
	runtime.GC()
	l.held.Store(false)
}

func TestFrozenRuntimeIsInconclusive(t *testing.T) {
	needStepping(t)
	t.Parallel()
	report, err := check(t, func() sync.Locker { return new(collecting) }, stress.Only(stress.Release), impatient, untilFound)
	require.NoError(t, err)
	assert.Equal(t, stress.Inconclusive, report.Results[0].Verdict, "%v", report.Results[0])
	assert.Contains(t, report.Results[0].Note, "runtime stopped")
	assert.Len(t, report.Failures(), 1)
}

type noLock struct{}

func (noLock) Lock()   {}
func (noLock) Unlock() {}

func TestFaultIsFiledUnderThePromiseThatItBreaks(t *testing.T) {
	report, err := check(t, func() sync.Locker { return noLock{} }, stress.Only(stress.Exclusion, stress.LostWake, stress.Signals), untilFound)
	require.NoError(t, err)
	exclusion, _ := report.Result(stress.Exclusion)
	assert.Equal(t, stress.Violated, exclusion.Verdict)
	signals, _ := report.Result(stress.Signals)
	assert.Equal(t, stress.Inconclusive, signals.Verdict)
	assert.Contains(t, signals.Note, "exclusion")
}

// crashesWhenTimed lets every timed wait in, but panics in one as long as those of Timeouts.
type crashesWhenTimed struct{ sync.Locker }

func (crashesWhenTimed) TryLockFor(d time.Duration) bool {
	if d == child.JudgedTimeout {
		panic("corrupt")
	}
	return true
}

func TestCrashIsPutDownToBrokenExclusionButNeverExcused(t *testing.T) {
	for verdict, expected := range map[stress.Verdict]stress.Scenario{stress.Inconclusive: stress.Timeouts, stress.Violated: stress.Exclusion} {
		t.Run(string(verdict), func(t *testing.T) {
			report, err := check(t, func() sync.Locker { return crashesWhenTimed{specimen("yielding").New()} },
				stress.Only(stress.Exclusion, stress.Timeouts), stress.ExpectFailure(expected), untilFound)
			require.NoError(t, err)
			result, _ := report.Result(stress.Timeouts)
			assert.Equal(t, verdict, result.Verdict, "%v", result)
			assert.True(t, result.Failed())
		})
	}
}

func TestSignalsAreNotBlamedForATimeoutThatFailsWithoutThem(t *testing.T) {
	report, err := check(t, specimen("ignores-timeout").New, stress.Only(stress.Timeouts, stress.Signals), impatient, untilFound)
	require.NoError(t, err)
	assert.Equal(t, stress.Violated, report.Results[0].Verdict)
	assert.Equal(t, stress.Inconclusive, report.Results[1].Verdict)
}

func TestFaultOfAScenarioLeftOutIsStillReported(t *testing.T) {
	v := violation(t, func() sync.Locker { return noLock{} }, stress.Signals)
	assert.Equal(t, stress.Exclusion, v.Property)
}

func TestReportShowsTheLineInsideTheWindow(t *testing.T) {
	needStepping(t)
	v := violation(t, specimen("test-then-set").New, stress.Exclusion)
	require.Len(t, v.Frozen, 1)
	require.NotEmpty(t, v.Frozen[0].At.File, "%v", v)
	source, err := os.ReadFile(v.Frozen[0].At.File)
	if err != nil {
		t.Skip("the source is not where the binary says:", err)
	}
	line := strings.TrimSpace(strings.Split(string(source), "\n")[v.Frozen[0].At.Line-1])
	assert.Contains(t, []string{"for l.word.Load() != free {", "l.word.Store(held)"}, line)
	assert.Regexp(t, `> +\d+ \| +`+strings.NewReplacer("(", `\(`, ")", `\)`).Replace(line), v.String())
}

func TestReplayReturnsToTheSameInstruction(t *testing.T) {
	for _, name := range []string{"releases-twice", "one-spinner"} {
		t.Run(name, func(t *testing.T) {
			needStepping(t)
			t.Parallel()
			s := specimen(name)
			first := violation(t, s.New, s.Breaks)
			again := violation(t, s.New, s.Breaks, stress.Replay(first.Replay))
			assert.Equal(t, first.Frozen[0].Stack[0], again.Frozen[0].Stack[0])
		})
	}
}

func TestReplayOfASleepThatIsNotSeenAgainStopsWhereItEnds(t *testing.T) {
	needStepping(t)
	t.Parallel()
	newLock := func() sync.Locker { return new(spinningTicket) }
	token := violation(t, newLock, stress.Reacquire).Replay
	// This lock never sleeps, and its first plan probes nothing on the way to its last loop.
	fields := strings.SplitN(token, ",", 5)
	violation(t, newLock, stress.Reacquire, stress.Replay(strings.Join([]string{fields[0], fields[1], "0", "1", fields[4] + "(asleep)"}, ",")))
}

type spinningTicket struct{ next, serving atomic.Int32 }

func (l *spinningTicket) Unlock() { l.serving.Add(1) }

func (l *spinningTicket) Lock() {
	for mine := l.next.Add(1) - 1; l.serving.Load() != mine; {
		continue
	}
}

func TestReplayOfAnotherBuildIsInconclusive(t *testing.T) {
	needStepping(t)
	report, err := check(t, specimen("yielding").New, stress.Replay("wake,1,1,1,main.gone+0x4"), briefly)
	require.NoError(t, err)
	assert.Equal(t, stress.Inconclusive, report.Results[0].Verdict)
	assert.Contains(t, report.Results[0].Note, "same build")
}

// twoFaced gives its contenders a side that excludes nobody.
type twoFaced struct{ sync.Mutex }

func (l *twoFaced) Side(role stress.Role) sync.Locker {
	if role == stress.Contender {
		return noLock{}
	}
	return &l.Mutex
}

func TestEachRoleUsesItsOwnSide(t *testing.T) {
	v := violation(t, func() sync.Locker { return new(twoFaced) }, stress.Exclusion)
	assert.Contains(t, v.Summary, "contender")
}

func TestFaultMetByChanceGetsAScheduleThatReplays(t *testing.T) {
	// Fairness only lets threads run freely, so whatever it finds is found by chance.
	for _, name := range []string{"torn-reader", "test-then-set"} {
		t.Run(name, func(t *testing.T) {
			needStepping(t)
			if runtime.NumCPU() == 1 {
				t.Skip("threads do not meet by chance on one processor")
			}
			t.Parallel()
			s := specimen(name)
			v := violation(t, s.New, stress.Fairness)
			require.Len(t, v.Frozen, 1, "%v", v)
			again := violation(t, s.New, stress.Fairness, stress.Replay(v.Replay))
			assert.Equal(t, v.Frozen, again.Frozen)
		})
	}
}

func TestReplayThatDoesNotWorkIsNotPrinted(t *testing.T) {
	const variable = "THREADCRITICAL_TEST_MARKER"
	if !stress.InChild() {
		t.Setenv(variable, filepath.Join(testenv.TempDir(t), "marker"))
	}
	var calls atomic.Int32
	v := violation(t, locksThat(func() {
		if calls.Add(1) == 10 && os.Mkdir(os.Getenv(variable), 0o700) == nil {
			panic("only in the first child")
		}
	}), stress.Fairness)
	assert.Empty(t, v.Replay)
	assert.Empty(t, v.Command)
	assert.Contains(t, v.String(), "There is no replay")
}
