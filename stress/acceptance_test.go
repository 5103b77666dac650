package stress_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/stress/internal/testlocks"
)

var runs = flag.Int("runs", 0, "run the acceptance tests, with this many runs of each lock")

func eachRun(t *testing.T, specimens []testlocks.Specimen, run func(*testing.T, testlocks.Specimen)) {
	if *runs == 0 {
		t.Skip("takes minutes; give -runs")
	}
	needStepping(t)
	for _, s := range specimens {
		for n := range *runs {
			t.Run(fmt.Sprint(s.Name, "/", n), func(t *testing.T) {
				t.Parallel()
				run(t, s)
			})
		}
	}
}

// The scenario gets just the time that it has in a default run; the others would only add to the cost.
func TestAcceptanceBrokenLockIsCaughtInItsShareOfTheTime(t *testing.T) {
	eachRun(t, testlocks.Broken(), func(t *testing.T, s testlocks.Specimen) {
		report, err := check(t, s.New, s.Options(stress.Only(s.Breaks), stress.Duration(stress.DefaultShare(s.Breaks)))...)
		require.NoError(t, err)
		require.NotNil(t, report.Results[0].Violation, "%v", report.Results[0])
		assert.Equal(t, s.Breaks, report.Results[0].Violation.Property)
	})
}

func TestAcceptanceBrokenLockIsCaughtByADefaultRun(t *testing.T) {
	eachRun(t, testlocks.Broken(), func(t *testing.T, s testlocks.Specimen) {
		start := time.Now()
		report, err := check(t, s.New, s.Options()...)
		require.NoError(t, err)
		result, _ := report.Result(s.Breaks)
		require.Equal(t, stress.Violated, result.Verdict, "%v", result)
		t.Logf("took %v; found at probe %d: %v", time.Since(start), result.Probes, result)
	})
}

func TestAcceptanceSoundLockIsNeverBlamed(t *testing.T) {
	eachRun(t, testlocks.Sound(), func(t *testing.T, s testlocks.Specimen) {
		report, err := check(t, s.New, s.Options(stress.Duration(200*time.Millisecond))...)
		require.NoError(t, err)
		assert.Empty(t, report.Failures())
	})
}
