// Package measure times our primitives and their peers side by side, in
// alternating rounds, so that a drift in the machine's speed falls on all alike.
package measure

import (
	"runtime"
	"slices"
	"time"
)

// A Sample is one timed run. Times are in nanoseconds; 0 means not measured.
type Sample struct {
	Time      float64 // Elapsed time per operation.
	CPU       float64 // Processor time of the whole process, per operation.
	P99       float64 // The 99th-percentile wait.
	Allocated float64 // Bytes per operation.
	Kept      float64 // Bytes by which the whole run grew the live heap.
}

// A Contender is one way of doing the job of a case.
type Contender struct {
	Name string
	// Run does the job for about d.
	Run func(d time.Duration) Sample
}

// A Case is one job, done by our primitives and by their peers.
type Case struct {
	Group, Name string
	Procs       int // GOMAXPROCS, or 0 to leave it alone.
	Ours, Peers []Contender
}

// String returns the name that a [Plan] matches.
func (c Case) String() string { return c.Group + "/" + c.Name }

// Run runs every contender once a round, and sets each of ours beside the fastest peer.
func (c Case) Run(rounds int, d time.Duration) []Row {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.Procs))
	contenders := slices.Concat(c.Ours, c.Peers)
	results := make([]Result, len(contenders))
	for round := range rounds {
		for n := range contenders {
			i := (n + round) % len(contenders)
			runtime.GC()
			results[i] = Result{contenders[i].Name, append(results[i].Rounds, contenders[i].Run(d))}
		}
	}
	fastest := slices.MinFunc(results[len(c.Ours):], byTime)
	var rows []Row
	for _, ours := range results[:len(c.Ours)] {
		rows = append(rows, Row{c.Group, c.Name, ours, fastest})
	}
	return rows
}

// Timed runs job, which returns how many operations it did.
func Timed(job func() int) Sample {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	cpu, start := cpuTime(), time.Now()
	ops := float64(job())
	s := Sample{Time: float64(time.Since(start)) / ops, CPU: float64(cpuTime()-cpu) / ops}
	runtime.ReadMemStats(&after)
	s.Allocated = float64(after.TotalAlloc-before.TotalAlloc) / ops
	return s
}

// Loop returns a contender for a function that does n operations.
func Loop(name string, do func(n int)) Contender {
	return Contender{name, func(d time.Duration) Sample {
		return Timed(func() int {
			for n, ops, start := 64, 0, time.Now(); ; {
				do(n)
				ops += n
				if elapsed := time.Since(start); elapsed >= d {
					return ops
				} else if elapsed < d/8 {
					n *= 2
				}
			}
		})
	}}
}
