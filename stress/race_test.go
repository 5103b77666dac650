//go:build race

package stress_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/stress"
)

// writesAfterRelease counts its uses when it no longer has the right to.
type writesAfterRelease struct {
	sync.Mutex
	uses int
}

func (l *writesAfterRelease) Unlock() {
	l.Mutex.Unlock()
	l.uses++
}

// unordered excludes, but tells the race detector of no ordering, like a lock made of relaxed atomics.
type unordered struct{ held atomic.Bool }

func (l *unordered) Lock() {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	for !l.held.CompareAndSwap(false, true) {
		runtime.Gosched()
	}
}

func (l *unordered) Unlock() { l.held.Store(false) }

// unorderedReaders orders its writers, but not a reader before the next writer.
type unorderedReaders struct{ sync.Mutex }

func (l *unorderedReaders) RLock() { l.Lock() }

func (l *unorderedReaders) RUnlock() {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	l.Unlock()
}

// needPlainBuild skips a test of the race detector under coverage, whose atomic counters order the threads.
func needPlainBuild(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters hide races")
	}
}

func TestDataRaceIsReportedOnceWithTheDetectorsText(t *testing.T) {
	needPlainBuild(t)
	for name, c := range map[string]struct {
		newLock func() sync.Locker
		text    string
	}{
		"in the lock":   {func() sync.Locker { return new(writesAfterRelease) }, `(?s)race in the lock.*DATA RACE.*writesAfterRelease\)\.Unlock`},
		"among writers": {func() sync.Locker { return new(unordered) }, `(?s)on what the lock guards.*DATA RACE`},
		"with a reader": {func() sync.Locker { return new(unorderedReaders) }, `(?s)on what the lock guards.*DATA RACE`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := check(t, c.newLock, stress.Only(stress.Exclusion, stress.LostWake), briefly)
			require.NoError(t, err)
			require.Len(t, report.Failures(), 1, "%v", report.Results)
			v := report.Failures()[0].Violation
			require.NotNil(t, v)
			assert.True(t, v.Race)
			assert.Regexp(t, c.text, v.String())
		})
	}
}

func TestUsersRaceOptionsDoNotHideTheReport(t *testing.T) {
	needPlainBuild(t)
	t.Setenv("GORACE", "halt_on_error=1 log_path="+t.TempDir()+"/log")
	v := violation(t, func() sync.Locker { return new(writesAfterRelease) }, stress.Exclusion)
	assert.True(t, v.Race, "%v", v)
	assert.Contains(t, v.Output, "writesAfterRelease")
}

func TestFactoryMayResetTheLockOfTheTrialBefore(t *testing.T) {
	t.Parallel()
	l := new(onLock)
	report, err := check(t, func() sync.Locker {
		*l = onLock{f: func() {}}
		return l
	}, stress.Only(stress.Exclusion), briefly)
	require.NoError(t, err)
	assert.Empty(t, report.Failures())
}
