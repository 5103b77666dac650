package proptest

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

const (
	autos  = 2 // The events before this index are Autos, and the one at it is a Manual.
	events = autos + 1
)

type eventEffect string

const (
	sets     eventEffect = "sets"
	resets   eventEffect = "resets"
	passes   eventEffect = "passes"
	findsOff eventEffect = "finds clear"
	givesUp  eventEffect = "is cancelled"
)

type eventCall struct {
	name   string
	effect eventEffect
	index  int
}

func stepEvents(set [events]bool, c eventCall) (bool, [events]bool) {
	legal := true
	switch c.effect {
	case sets, resets:
		set[c.index] = c.effect == sets
	case passes:
		legal, set[c.index] = set[c.index], c.index >= autos
	case findsOff:
		legal = !set[c.index]
	case givesUp:
	}
	return legal, set
}

// forEvents returns the subject in which each step is any call on any of three events.
func forEvents() Subject {
	return Subject{"events", newModel(stepEvents), func(_ testing.TB, h *history, p Program) {
		r := eventRun{events: [events]event.Event{new(event.Auto), new(event.Auto), new(event.Manual)}}
		done := testenv.Go(func() {
			p.each(func(client int, s Step) {
				record(h, client, func() eventCall { return r.call(s) })
				s.pause()
			})
		})
		// The program may leave an endless wait with no Set to come.
		for ; !locktest.Ended(done); time.Sleep(100 * time.Microsecond) {
			for i := range r.waiting {
				if r.waiting[i].Load() > 0 {
					record(h, len(p), func() eventCall { return r.call(Step{Variant: uint8(i)}) })
				}
			}
		}
	}}
}

type eventRun struct {
	events  [events]event.Event
	waiting [events]atomic.Int32 // In Wait.
}

func (r *eventRun) call(s Step) eventCall {
	c := eventCall{
		name:  pick(s.Call, "Set", "Set", "Set", "Reset", "Wait", "TryWait", "WaitFor", "WaitContext", "WaitAny", "WaitAny", "Done"),
		index: int(s.Variant % events),
	}
	e := r.events[c.index]
	passedElse := func(passed bool, otherwise eventEffect) eventEffect {
		if passed {
			return passes
		}
		return otherwise
	}
	switch c.name {
	case "Set":
		e.Set()
		c.effect = sets
	case "Reset":
		e.Reset()
		c.effect = resets
	case "Wait":
		r.waiting[c.index].Add(1)
		defer r.waiting[c.index].Add(-1)
		e.Wait()
		c.effect = passes
	case "TryWait":
		c.effect = passedElse(e.TryWait(), findsOff)
	case "WaitFor":
		c.effect = passedElse(e.WaitFor(s.limit()), findsOff)
	case "WaitContext":
		c.effect = passedElse(locktest.Within(s.limit(), e.WaitContext), givesUp)
	case "WaitAny":
		c.effect = passedElse(locktest.Within(s.limit(), func(ctx context.Context) (err error) {
			c.index, err = event.WaitAny(ctx, r.events[:]...)
			return err
		}), givesUp)
	default:
		c.index = autos
		c.effect = passedElse(locktest.Ended(r.events[autos].(*event.Manual).Done()), findsOff)
	}
	return c
}
