package measure

import (
	"sync"
	"time"
)

// Work is an amount of computing that touches no memory.
type Work int

// WorkOf returns the work that takes about d on this machine.
func WorkOf(d time.Duration) Work { return Work(float64(d) / stepTime()) }

// Do does the work.
func (w Work) Do() {
	if w > 0 {
		_ = steps(int(w))
	}
}

//go:noinline
func steps(n int) uint64 {
	x := uint64(n)
	for range n {
		x = x*x + 1
	}
	return x
}

var stepTime = sync.OnceValue(func() float64 {
	const n = 1 << 18
	best := time.Hour
	for range 20 {
		start := time.Now()
		_ = steps(n)
		best = min(best, time.Since(start))
	}
	return float64(best) / n
})
