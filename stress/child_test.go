package stress_test

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

const fixtureTests = `package mylock

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

func fixture(kind string) (remove func()) {
	dir, err := os.MkdirTemp("fixtures", kind)
	if err != nil {
		panic(err)
	}
	return func() { os.Remove(dir) }
}

func TestMain(m *testing.M) {
	remove := fixture("main")
	code := m.Run()
	remove()
	os.Exit(code)
}

func run(t *testing.T, newLock func() sync.Locker) {
	t.Cleanup(fixture("cleanup"))
	defer fixture("deferred")()
	stress.Run(t, newLock, stress.Only(stress.Timeouts), stress.Duration(50*time.Millisecond), stress.Patience(200*time.Millisecond))
	if stress.InChild() {
		fixture("after")
	}
}

func TestSound(t *testing.T)  { run(t, func() sync.Locker { return new(Lock) }) }
func TestHangs(t *testing.T)  { run(t, func() sync.Locker { return new(Hangs) }) }
func TestPanics(t *testing.T) { run(t, func() sync.Locker { return new(Panics) }) }
`

const fixtureLocks = `package mylock

import "sync"

type Lock struct{ mu sync.Mutex }

func (l *Lock) Lock()         { l.mu.Lock() }
func (l *Lock) Unlock()       { l.mu.Unlock() }
func (l *Lock) TryLock() bool { return l.mu.TryLock() }

type Hangs struct{ sync.Mutex }

func (l *Hangs) TryLock() bool { select {} }

type Panics struct{ sync.Mutex }

func (l *Panics) TryLock() bool { panic("no") }
`

func TestChildCleansUpAndKeepsItsCoverage(t *testing.T) {
	needStepping(t)
	t.Parallel()
	module := newOutsideModule(t, map[string]string{"lock.go": fixtureLocks, "lock_test.go": fixtureTests})
	fixtures := module.dir + "/fixtures"
	require.NoError(t, os.Mkdir(fixtures, 0o700))

	text := module.fails("go", "test", "-v", "-coverprofile=cover.out")
	for _, line := range []string{"PASS: TestSound ", "FAIL: TestHangs ", "FAIL: TestPanics ", "coverage: 100.0% of statements"} {
		assert.Contains(t, text, line)
	}
	left, err := os.ReadDir(fixtures)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestFailedCleanUpInTheChildIsReported(t *testing.T) {
	text, passed := output(t, func() {
		t.Cleanup(func() {
			if stress.InChild() {
				t.Error("the fixture is stuck")
			}
		})
		stress.Run(t, specimen("yielding").New, stress.Only(stress.Fairness), briefly)
	})
	assert.True(t, passed, text)
	assert.Regexp(t, `(?s)failed \(exit status 1\) as it cleaned up.*the fixture is stuck`, text)
}

func TestChildThatTheMachineFailsIsAnErrorAndNoViolation(t *testing.T) {
	dieSaying := func(line string) func() {
		return func() {
			println(line)
			os.Exit(2)
		}
	}
	for name, c := range map[string]struct {
		die     func()
		message string
	}{
		"threads":     {dieSaying("runtime: failed to create new OS thread (have 9 already; errno=11)"), "ran out of threads or memory"},
		"cgo threads": {dieSaying("runtime/cgo: pthread_create failed: Resource temporarily unavailable"), "ran out of threads or memory"},
		"memory":      {dieSaying("fatal error: runtime: out of memory"), "ran out of threads or memory"},
		"killed": {func() {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
		}, "ended from outside"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "killed" && runtime.GOOS == "windows" {
				t.Skip("a process that is killed just has an exit code here")
			}
			t.Parallel()
			var calls atomic.Int32
			report, err := check(t, locksThat(func() {
				if calls.Add(1) == 10 {
					c.die()
				}
			}), untilFound)
			assert.ErrorContains(t, err, c.message)
			assert.Empty(t, report.Results)
		})
	}
}

// ballast is a mutex of 4 MB.
type ballast struct {
	sync.Mutex
	_ [4 << 20]byte
}

func TestLocksOfEarlierTrialsAreCollected(t *testing.T) {
	needStepping(t)
	t.Parallel()
	const enough = 40
	made := 0
	v := violation(t, func() sync.Locker {
		var stats runtime.MemStats
		if runtime.ReadMemStats(&stats); stats.HeapAlloc > 64<<20 {
			panic("the heap keeps growing")
		}
		if made++; made == enough {
			panic("the heap stayed small")
		}
		return new(ballast)
	}, stress.Exclusion)
	assert.Contains(t, v.Output, "the heap stayed small")
}

func TestSubtestChosenByRunHasTheWholeTimeAndShowsIt(t *testing.T) {
	const duration = 600 * time.Millisecond
	if testenv.InChild(t) {
		stress.Run(t, specimen("yielding").New, stress.Duration(duration), stress.Progress(func(s stress.Scenario) { t.Log("started", s) }))
		return
	}
	t.Parallel()
	cmd := testenv.Child(t)
	cmd.Args = append(cmd.Args, "-test.run=^"+t.Name()+"$/fairness")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, []string{"fairness"}, submatches(`started (\S+)`, string(out)))
	took := submatches(`PASS: \w+/fairness \((.*)\)`, string(out))
	require.Len(t, took, 1, "%s", out)
	elapsed, err := time.ParseDuration(took[0])
	require.NoError(t, err)
	assert.GreaterOrEqual(t, elapsed, duration)
}

func TestFiltersSelectAsPackageTestingDoes(t *testing.T) {
	for _, c := range []struct {
		run, skip string
		selected  bool
	}{
		{"", "", true},
		{"TestA", "", true},
		{"TestA/suspend", "", true},
		{"/suspend/wake$", "", true},
		{"TestA/wake", "", false},
		{"TestB|TestA/(exclusion|suspend)", "", true},
		{"TestA/exclusion|TestB", "", false},
		{"TestA/[|/s]uspend", "", true},
		{"", "TestA/suspend", false},
		{"", "TestA/suspend/wake/deeper", true},
		{"", "TestB", true},
	} {
		assert.Equal(t, c.selected, stress.SelectedBy(c.run, c.skip, "TestA/suspend/wake"), "%+v", c)
	}
}
