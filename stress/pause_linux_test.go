package stress_test

import (
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/stress"
)

// starved is a correct lock whose whole process loses the processor for two seconds, once.
type starved struct {
	sync.Mutex
	calls atomic.Int32
}

func (l *starved) Lock() {
	const firstInAScenario = 6 // The harness tries the lock out before that.
	if l.calls.Add(1) == firstInAScenario {
		if err := exec.Command("sh", "-c", "kill -STOP $PPID; sleep 2; kill -CONT $PPID").Run(); err != nil {
			panic(err)
		}
	}
	l.Mutex.Lock()
}

func TestPauseOfTheMachineIsNotTakenForADeadlock(t *testing.T) {
	t.Parallel()
	l := new(starved)
	report, err := check(t, func() sync.Locker { return l }, stress.Only(stress.Timeouts), impatient, briefly)
	require.NoError(t, err)
	assert.Equal(t, stress.Pass, report.Results[0].Verdict, "%v", report.Results[0])
	assert.GreaterOrEqual(t, report.Results[0].Elapsed, 2*time.Second, "the pause missed the scenario")
}
