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
	Time  float64 // Elapsed time per operation.
	CPU   float64 // Processor time of the whole process, per operation.
	Bytes float64 // Memory per operation.

	P50, P95, P99, P999 float64 // Percentiles of the wait.
}

// An Entrant is one way of doing the job of a case.
type Entrant struct {
	Name string
	// Run does the job for about d.
	Run func(d time.Duration) Sample
}

// A Case is one job, done by our primitives and by their peers.
type Case struct {
	Group, Name string
	Procs       int // GOMAXPROCS, or 0 to leave it alone.
	Ours, Peers []Entrant
}

// A Row sets one of ours beside the fastest peer in the same case.
type Row struct {
	Group, Case    string
	Name, PeerName string
	Ours, Peer     Sample
}

// Speed returns our throughput over the peer's: above 1 is better.
func (r Row) Speed() float64 { return r.Peer.Time / r.Ours.Time }

// CPU returns our processor time per operation over the peer's: below 1 is better.
func (r Row) CPU() float64 { return r.Ours.CPU / r.Peer.CPU }

// Tail returns our 99th-percentile wait over the peer's: below 1 is better. A wait
// under a microsecond counts as one, since reading the clock is much of it.
func (r Row) Tail() float64 { return max(r.Ours.P99, 1000) / max(r.Peer.P99, 1000) }

// Run runs every entrant once a round, and compares their medians.
func (c Case) Run(rounds int, d time.Duration) []Row {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.Procs))
	entrants := slices.Concat(c.Ours, c.Peers)
	samples := make([][]Sample, len(entrants))
	for round := range rounds {
		for n := range entrants {
			i := (n + round) % len(entrants)
			runtime.GC()
			samples[i] = append(samples[i], entrants[i].Run(d))
		}
	}
	best := Row{Group: c.Group, Case: c.Name}
	for i, peer := range c.Peers {
		if sample := median(samples[len(c.Ours)+i]); i == 0 || sample.Time < best.Peer.Time {
			best.PeerName, best.Peer = peer.Name, sample
		}
	}
	rows := make([]Row, len(c.Ours))
	for i, ours := range c.Ours {
		rows[i] = best
		rows[i].Name, rows[i].Ours = ours.Name, median(samples[i])
	}
	return rows
}

func (s *Sample) figures() []*float64 {
	return []*float64{&s.Time, &s.CPU, &s.Bytes, &s.P50, &s.P95, &s.P99, &s.P999}
}

// median takes the median of each figure by itself.
func median(samples []Sample) Sample {
	var middle Sample
	for i, figure := range middle.figures() {
		var values []float64
		for _, s := range samples {
			values = append(values, *s.figures()[i])
		}
		slices.Sort(values)
		*figure = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return middle
}

// Timed runs job, which returns how many operations it did.
func Timed(job func() int) Sample {
	cpu, start := cpuTime(), time.Now()
	ops := float64(job())
	return Sample{Time: float64(time.Since(start)) / ops, CPU: float64(cpuTime()-cpu) / ops}
}

// Loop returns an entrant for a function that does n operations.
func Loop(name string, do func(n int)) Entrant {
	return Entrant{name, func(d time.Duration) Sample {
		return Timed(func() int {
			ops := 0
			for n, start := 64, time.Now(); time.Since(start) < d; ops += n {
				if time.Since(start) < d/8 {
					n *= 2
				}
				do(n)
			}
			return ops
		})
	}}
}
