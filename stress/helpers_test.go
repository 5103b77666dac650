package stress_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/stress/internal/testlocks"
)

var (
	// A search stops at its first violation, so a long limit costs nothing and cannot be missed under load.
	untilFound = stress.Duration(testenv.Patience)
	briefly    = stress.Duration(50 * time.Millisecond)
	impatient  = stress.Patience(300 * time.Millisecond)
)

func needFreezing(t *testing.T) {
	t.Helper()
	testenv.NeedSubprocess(t)
	if !testenv.CanFreeze() {
		t.Skip("threads cannot be frozen here")
	}
}

func needStepping(t *testing.T) {
	t.Helper()
	needFreezing(t)
	if runtime.GOOS != "linux" {
		t.Skip("threads cannot be single-stepped here")
	}
}

func specimen(name string) testlocks.Specimen {
	for _, s := range append(testlocks.Broken(), testlocks.Sound()...) {
		if s.Name == name {
			return s
		}
	}
	panic("no specimen is called " + name)
}

// check is Check under the test's name. In a child meant for another call, it ends the test.
func check(t *testing.T, newLock func() sync.Locker, options ...stress.Option) (stress.Report, error) {
	t.Helper()
	testenv.NeedSubprocess(t)
	report, err := stress.Check(t.Context(), t.Name(), newLock, options...)
	if stress.InChild() {
		t.SkipNow()
	}
	return report, err
}

// violation runs one scenario, which must fail.
func violation(t *testing.T, newLock func() sync.Locker, scenario stress.Scenario, options ...stress.Option) *stress.Violation {
	t.Helper()
	report, err := check(t, newLock, append([]stress.Option{stress.Only(scenario), untilFound, impatient}, options...)...)
	require.NoError(t, err)
	require.Len(t, report.Results, 1)
	require.Equal(t, stress.Violated, report.Results[0].Verdict, "%v", report.Results[0])
	return report.Results[0].Violation
}

// output runs body as a verbose test in another process, and returns what it printed and whether it passed.
func output(t *testing.T, body func()) (text string, passed bool) {
	t.Helper()
	if testenv.InChild(t) {
		body()
		t.SkipNow()
	}
	out, err := testenv.Child(t).CombinedOutput()
	return string(out), err == nil
}
