package event_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

func TestWaitAnyRefusesNoEventsAndNilOnes(t *testing.T) {
	var set event.Auto
	set.Set()
	for _, bad := range []struct {
		events []event.Event
		want   string
	}{
		{nil, "event: WaitAny with no events"},
		{[]event.Event{nil}, "event: WaitAny with a nil event at index 0"},
		{[]event.Event{&set, (*event.Auto)(nil)}, "event: WaitAny with a nil event at index 1"},
		{[]event.Event{&set, &set, (*event.Manual)(nil)}, "event: WaitAny with a nil event at index 2"},
	} {
		i, err := event.WaitAny(t.Context(), bad.events...)
		require.EqualError(t, err, bad.want)
		require.Equal(t, -1, i)
	}
	require.True(t, set.TryWait(), "a refused call used up a Set")
}

func TestWaitAnyNamesTheEventThatWasSet(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		var events []event.Event
		for range 50 { // Beyond the 64 that Windows allows.
			events = append(events, new(event.Auto), new(event.Manual))
		}
		for want, e := range events {
			time.AfterFunc(time.Second, e.Set)
			got, err := event.WaitAny(t.Context(), events...)
			require.NoError(t, err)
			require.Equal(t, want, got)
			e.Reset()
		}
	})
}

func TestWaitAnyUsesUpOneSetOnly(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		var first, second event.Auto
		queue(1, func() {
			i, err := event.WaitAny(t.Context(), &first, &second, &second)
			assert.NoError(t, err)
			assert.Equal(t, 1, i)
		})
		second.Set()
		first.Set()
		second.Set()
		synctest.Wait()
		require.True(t, first.TryWait())
		require.True(t, second.TryWait())
	})
}

func TestWaitAnyStarvesNoneOfSeveralSetEvents(t *testing.T) {
	events := []event.Event{new(event.Manual), new(event.Auto), new(event.Auto)}
	picked := map[int]bool{}
	for range 200 { // A fair pick misses one less than once in 10^34 runs.
		for _, e := range events {
			e.Set()
		}
		i, err := event.WaitAny(t.Context(), events...)
		require.NoError(t, err)
		picked[i] = true
		for j, e := range events {
			require.Equal(t, j == 0 || j != i, e.TryWait())
		}
	}
	require.Len(t, picked, len(events))
}

func TestWaitAnyThatRunsOutLeavesNoWaiter(t *testing.T) {
	locktest.Bubble(t, func(t *testing.T) {
		var e event.Auto
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		i, err := event.WaitAny(ctx, new(event.Manual), &e)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, -1, i)
		require.Equal(t, time.Minute, time.Since(start))
		e.Set()
		require.True(t, e.TryWait())
	})
}

func TestEventThatIsNeverSetDoesNotCollectPastWaits(t *testing.T) {
	eachEvent(t, func(t *testing.T, quiet event.Event) {
		const rounds = 5000
		locktest.Bubble(t, func(t *testing.T) {
			var busy event.Auto
			queue(1, quiet.Wait)
			defer quiet.Set()
			before := locktest.LiveHeap()
			go func() {
				for range rounds {
					time.Sleep(time.Second)
					busy.Set()
				}
			}()
			for range rounds {
				_, err := event.WaitAny(t.Context(), quiet, &busy)
				require.NoError(t, err)
			}
			require.Less(t, locktest.LiveHeap()-before, int64(rounds*16))
		})
	})
}
