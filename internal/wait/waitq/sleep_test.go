package waitq_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

type sleepFunc = func(*waitq.Waiter, *waitq.Limit) waitq.Outcome

func eachSleep(t *testing.T, test func(*testing.T, sleepFunc)) {
	t.Run("Sleep", func(t *testing.T) { test(t, (*waitq.Waiter).Sleep) })
	t.Run("SleepForLock", func(t *testing.T) { test(t, (*waitq.Waiter).SleepForLock) })
}

func TestWakeEndsASleepWhetherItComesBeforeOrDuringIt(t *testing.T) {
	eachSleep(t, func(t *testing.T, sleep sleepFunc) {
		for name, limit := range map[string]waitq.Limit{"endless": {}, "timed": waitq.For(time.Hour), "cancellable": waitq.Until(t.Context())} {
			var q waitq.Queue
			waiters := push(&q, 2)
			done := locktest.GoAsleep(t, func() { assert.Equal(t, waitq.Woken, sleep(waiters[0], &limit), name) })
			q.WakeAll()
			testenv.Receive(t, name, done)
			testenv.Finishes(t, name, func() { assert.Equal(t, waitq.Woken, sleep(waiters[1], &limit), name) })
		}
	})
}

func TestSleepThatRunsOutTakesNoWake(t *testing.T) {
	eachSleep(t, func(t *testing.T, sleep sleepFunc) {
		live := waitq.Until(t.Context())
		for _, limit := range []waitq.Limit{waitq.For(-1), waitq.For(time.Millisecond), waitq.Until(locktest.Cancelled()), live.Within(time.Millisecond)} {
			var q waitq.Queue
			testenv.Finishes(t, "the sleep", func() { assert.Equal(t, waitq.Withdrawn, sleep(push(&q, 1)[0], &limit)) })
			require.True(t, limit.Expired())
			require.False(t, q.Wake(waitq.Woken))
		}
	})
}

func TestLimitSaysHowItCanRunOut(t *testing.T) {
	for name, c := range map[string]struct {
		limit                         waitq.Limit
		endless, cancellable, expired bool
	}{
		"zero":           {endless: true},
		"background":     {limit: waitq.Until(context.Background()), endless: true},
		"live context":   {limit: waitq.Until(t.Context()), cancellable: true},
		"done context":   {limit: waitq.Until(locktest.Cancelled()), cancellable: true, expired: true},
		"longest":        {limit: waitq.For(math.MaxInt64)},
		"no time":        {limit: waitq.For(0), expired: true},
		"least duration": {limit: waitq.For(math.MinInt64), expired: true},
	} {
		assert.Equal(t, []bool{c.endless, c.cancellable, c.expired}, []bool{c.limit.Endless(), c.limit.Cancellable(), c.limit.Expired()}, name)
	}
}

func TestClampAndWithinTakeTheSoonerEnd(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		endless, minute := waitq.Limit{}, waitq.For(time.Minute)
		assert.Equal(t, time.Hour, endless.Clamp(time.Hour))
		for _, d := range []time.Duration{time.Second, time.Hour} {
			within := minute.Within(d)
			assert.Equal(t, min(d, time.Minute), minute.Clamp(d))
			assert.Equal(t, min(d, time.Minute), within.Clamp(math.MaxInt64))
		}
	})
}
