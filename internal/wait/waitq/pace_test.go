package waitq

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// waitLong makes one wait in the seat, which parks and then lasts for over dearWait.
func waitLong(t *testing.T, q *Queue) {
	t.Helper()
	w := q.Join(&endless)
	done := testenv.Go(func() { assert.Equal(t, Woken, w.Sleep(&endless)) })
	testenv.Eventually(t, "the waiter to park", func() bool { return w.state.Load() != awake })
	for start := sched.Now(); sched.Now()-start <= dearWait; {
		time.Sleep(dearWait)
	}
	require.True(t, q.WakeOne())
	testenv.Receive(t, "the waiter", done)
}

func TestLongWaitsAreTimedEverMoreRarelyAndNeverSpun(t *testing.T) {
	var q Queue
	for want := int32(minRest); want <= 2*maxRest; want *= 2 {
		q.pace.rest = 1 - samples // One more that suits would start a trial.
		waitLong(t, &q)
		rest := min(want, maxRest)
		require.Equal(t, pace{rest: rest, backoff: rest}, q.pace)
	}
	waitLong(t, &q)
	require.Equal(t, pace{rest: maxRest - 1, backoff: maxRest}, q.pace)
}

func TestSpinThatFailsParksAndIsNotRepeated(t *testing.T) {
	for _, limit := range []time.Duration{trialLimit, spinLimit} {
		q := Queue{pace: pace{limit: limit, rest: minRest, backoff: minRest}}
		waitLong(t, &q)
		require.Zero(t, q.pace.limit)
	}
}

func TestTrialThatSucceedsKeepsAShorterSpin(t *testing.T) {
	var q Queue
	w := q.Join(&endless)
	require.True(t, q.WakeOne())
	var p pace
	// A stall of the whole trial's length, before its first look, fails it.
	testenv.Eventually(t, "a trial to see the wake", func() bool {
		p = pace{limit: trialLimit, backoff: minRest}
		return p.spin(w)
	})
	require.Equal(t, spinLimit, p.limit)
	require.Less(t, p.backoff, int32(minRest))
}

func TestSeatNeverSpinsOnOneP(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var q Queue
	for range 50 {
		q.pace = pace{rest: 1 - samples}
		w := q.Join(&endless)
		go func() {
			sched.Pause(10 * cheapWait)
			q.WakeOne()
		}()
		require.Equal(t, Woken, w.Sleep(&endless))
		require.Zero(t, q.pace.limit)
	}
}
