package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/bench/internal/measure"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/futex"
)

// A signal passes a turn from one goroutine to another.
type signal interface {
	Set()
	Wait()
}

type chanSignal chan struct{}

func (c chanSignal) Set()  { c <- struct{}{} }
func (c chanSignal) Wait() { <-c }

type futexSignal struct{ word atomic.Uint32 }

func (f *futexSignal) Set() {
	f.word.Store(1)
	futex.Wake(&f.word, 1)
}

func (f *futexSignal) Wait() {
	for f.word.Swap(0) == 0 {
		futex.Wait(&f.word, 0)
	}
}

func pingPongCases() []measure.Case {
	auto := func() signal { return alone[event.Auto]() }
	play := func(players string, pinned bool, work time.Duration, name string, ours func() signal) measure.Case {
		return measure.Case{
			Group: "ping-pong", Name: fmt.Sprintf("%s between %s, %v of work", name, players, work), Procs: 2,
			Ours: []measure.Contender{pingPong(name, pinned, work, ours)},
			Peers: []measure.Contender{
				pingPong("channel", pinned, work, func() signal { return make(chanSignal, 1) }),
				pingPong("unbuffered channel", pinned, work, func() signal { return make(chanSignal) }),
			},
		}
	}
	return []measure.Case{
		play("goroutines", false, 0, "Auto", auto),
		play("goroutines", false, 5*µs, "Auto", auto),
		play("locked threads", true, 0, "Auto", auto),
		play("goroutines", false, 0, "futex", func() signal { return alone[futexSignal]() }),
	}
}

// pingPong times round trips, in which each side works once.
func pingPong(name string, pinned bool, each time.Duration, newSignal func() signal) measure.Contender {
	work := measure.WorkOf(each)
	return measure.Loop(name, func(n int) {
		ping, pong := newSignal(), newSignal()
		var players sync.WaitGroup
		for _, turn := range []func(){
			func() { work.Do(); ping.Set(); pong.Wait() },
			func() { ping.Wait(); work.Do(); pong.Set() },
		} {
			players.Go(func() {
				if pinned {
					runtime.LockOSThread()
					defer runtime.UnlockOSThread()
				}
				for range n {
					turn()
				}
			})
		}
		players.Wait()
	})
}

// A condition is what a bounded queue needs of a condition variable.
type condition interface {
	Wait()
	Signal()
}

type condByContext struct{ *threadcritical.Cond }

func (c condByContext) Wait() { must(c.WaitContext(live) == nil) }

// afterFuncCond makes a sync.Cond cancellable in the way that package context documents.
type afterFuncCond struct{ *sync.Cond }

func (c afterFuncCond) Wait() {
	defer context.AfterFunc(live, func() {
		c.L.Lock()
		defer c.L.Unlock()
		c.Broadcast()
	})()
	c.Cond.Wait()
	must(live.Err() == nil)
}

func condCases() []measure.Case {
	var cases []measure.Case
	for _, q := range []boundedQueue{{1, 64}, {4, 1}, {100, 16}} {
		name := fmt.Sprintf("%d producers and consumers, %d slots", q.pairs, q.slots)
		cases = append(cases, measure.Case{
			Group: "cond", Name: name, Procs: 2,
			Ours:  q.on("Cond", mutex, func(l sync.Locker) condition { return threadcritical.NewCond(l) }),
			Peers: q.on("sync.Cond", syncMutex, func(l sync.Locker) condition { return sync.NewCond(l) }),
		}, measure.Case{
			Group: "cond-context", Name: name, Procs: 2,
			Ours:  q.on("Cond.WaitContext", mutex, func(l sync.Locker) condition { return condByContext{threadcritical.NewCond(l)} }),
			Peers: q.on("context.AfterFunc", syncMutex, func(l sync.Locker) condition { return afterFuncCond{sync.NewCond(l)} }),
		})
	}
	return cases
}

type boundedQueue struct{ pairs, slots int }

// on times the passing of one item from each producer to a consumer.
func (q boundedQueue) on(name string, lock kind, newCondition func(sync.Locker) condition) []measure.Contender {
	return []measure.Contender{measure.Loop(name, func(n int) {
		l, items := lock.make(), alone[int]()
		notFull, notEmpty := newCondition(l), newCondition(l)
		move := func(blockedAt, step int, await, announce condition) {
			for range n {
				l.Lock()
				for *items == blockedAt {
					await.Wait()
				}
				*items += step
				announce.Signal()
				l.Unlock()
			}
		}
		var wg sync.WaitGroup
		for range q.pairs {
			wg.Go(func() { move(q.slots, 1, notFull, notEmpty) })
			wg.Go(func() { move(0, -1, notEmpty, notFull) })
		}
		wg.Wait()
	})}
}
