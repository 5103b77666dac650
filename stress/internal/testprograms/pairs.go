package testprograms

// These programs go wrong only if two threads are each stopped in a window.

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// seqlock has a reader that does not notice a write which has begun since its own start, and not yet ended.
func seqlock(t testing.TB, fixed bool) {
	var sequence, low, high atomic.Int32
	together(func() {
		sequence.Add(1)
		low.Store(1)
		high.Store(1)
		sequence.Add(1)
	}, func() {
		before := sequence.Load()
		a, b := low.Load(), high.Load()
		after := sequence.Load()
		if !fixed {
			after &^= 1
		}
		if before%2 == 0 && before == after && a != b {
			t.Error("a torn read was accepted")
		}
	})
}

type logFile struct{ lines atomic.Int32 }

func rotation(_ testing.TB, fixed bool) {
	var rotating atomic.Bool
	var file atomic.Pointer[logFile]
	file.Store(&logFile{})
	together(func() {
		if !rotating.Load() {
			file.Load().lines.Add(1)
		}
	}, func() {
		rotating.Store(true)
		if !fixed {
			file.Store(nil)
		}
		file.Store(&logFile{})
		rotating.Store(false)
	})
}

func lockCycle(_ testing.TB, fixed bool) {
	locks := make([]sync.Mutex, 3)
	together(lockBoth(locks, 0, 1, fixed), lockBoth(locks, 1, 2, fixed), lockBoth(locks, 2, 0, fixed))
}

// peterson gives the turn away before it raises its flag, where it should do so after.
func peterson(t testing.TB, fixed bool) {
	var wants [2]atomic.Bool
	var turn, inside atomic.Int32
	enter := func(me int32) {
		if fixed {
			wants[me].Store(true)
		}
		turn.Store(1 - me)
		wants[me].Store(true)
		for wants[1-me].Load() && turn.Load() != me {
			runtime.Gosched()
		}
		if inside.Add(1) > 1 {
			t.Error("both were inside")
		}
		inside.Add(-1)
		wants[me].Store(false)
	}
	together(func() { enter(0) }, func() { enter(1) })
}

// doubleCollect takes two equal readings for proof that nothing is in flight.
func doubleCollect(t testing.TB, fixed bool) {
	var mu sync.Mutex
	var moving atomic.Bool
	var from, to atomic.Int32
	from.Store(10)
	together(func() {
		mu.Lock()
		defer mu.Unlock()
		moving.Store(true)
		from.Add(-3)
		to.Add(3)
		moving.Store(false)
	}, func() {
		if fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		if moving.Load() {
			return
		}
		a, b := from.Load(), to.Load()
		if a == from.Load() && b == to.Load() && a+b != 10 {
			t.Errorf("the total is %d", a+b)
		}
	})
}
