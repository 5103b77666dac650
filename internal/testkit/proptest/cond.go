package proptest

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// A stockCall adds to a stock of items, takes from it, or with 0 finds it empty.
type stockCall struct{ change int }

func stepStock(items int, c stockCall) (bool, int) {
	return items+c.change >= 0 && (c.change != 0 || items == 0), items + c.change
}

// forCond returns the subject in which each step takes an item from a stock. A
// producer makes just one item for each endless wait; other steps return what they get.
func forCond(lock string, newLock func() sync.Locker) Subject {
	return Subject{"Cond on " + lock, newModel(stepStock), func(tb testing.TB, h *history, p Program) {
		r := stock{h: h, cond: threadcritical.NewCond(newLock())}
		produced := testenv.Go(func() {
			for _, s := range slices.Concat(p...) {
				if keeps(s) {
					s.pause()
					r.put(len(p), s)
				}
			}
		})
		p.each(func(client int, s Step) {
			if r.take(client, s) && !keeps(s) {
				s.pause()
				r.put(client, s)
			}
		})
		<-produced
		assert.Zero(tb, r.items)
	}}
}

func keeps(s Step) bool { return s.Call%3 == 0 }

type stock struct {
	h     *history
	cond  *threadcritical.Cond
	items int
}

func (r *stock) put(client int, s Step) {
	record(r.h, client, func() stockCall {
		wake := pick(s.Variant/2, r.cond.Signal, r.cond.Signal, r.cond.Signal, r.cond.Signal, r.cond.Broadcast)
		r.cond.L.Lock()
		r.items++
		if s.Variant%2 == 0 {
			defer wake()
		} else {
			wake()
		}
		r.cond.L.Unlock()
		return stockCall{+1}
	})
}

func (r *stock) take(client int, s Step) bool {
	wait := pick(s.Call,
		func() bool { r.cond.Wait(); return true },
		func() bool { return r.cond.WaitFor(s.limit()) },
		func() bool { return locktest.Within(s.limit(), r.cond.WaitContext) })
	return record(r.h, client, func() stockCall {
		levels := 1
		if _, ok := r.cond.L.(*critical.Section); ok {
			levels += int(s.Variant % 3)
		}
		for range levels {
			r.cond.L.Lock()
			defer r.cond.L.Unlock()
		}
		for r.items == 0 {
			// No last look: a wait that fails has used up no Signal.
			if !wait() {
				return stockCall{0}
			}
		}
		r.items--
		return stockCall{-1}
	}).change != 0
}
