package measure

import (
	"cmp"

	"golang.org/x/perf/benchmath"
)

// A Result is what one contender did in each round.
type Result struct {
	Name   string
	Rounds []Sample
}

// Typical returns the median of each figure. Kept is the largest instead,
// because a table that grows in one round need not grow again in the next.
func (r Result) Typical() Sample {
	median := func(figure func(Sample) float64) float64 {
		return summarize(len(r.Rounds), func(i int) float64 { return figure(r.Rounds[i]) }).Center
	}
	typical := Sample{
		Time:      median(func(s Sample) float64 { return s.Time }),
		CPU:       median(func(s Sample) float64 { return s.CPU }),
		P99:       median(func(s Sample) float64 { return s.P99 }),
		Allocated: median(func(s Sample) float64 { return s.Allocated }),
	}
	for _, s := range r.Rounds {
		typical.Kept = max(typical.Kept, s.Kept)
	}
	return typical
}

func byTime(a, b Result) int { return cmp.Compare(a.Typical().Time, b.Typical().Time) }

// A Row sets one of ours beside the fastest peer in the same case. Its ratios are taken
// within each round, and given as a median with its 95% confidence interval. With
// fewer than six rounds the interval is infinite. A ratio that was not measured is 0.
type Row struct {
	Group, Case string
	Ours, Peer  Result
}

// Speed returns our throughput over the peer's: above 1 is better.
func (r Row) Speed() benchmath.Summary {
	return r.ratio(func(s Sample) float64 { return 1 / s.Time })
}

// CPU returns our processor time per operation over the peer's: below 1 is better.
func (r Row) CPU() benchmath.Summary {
	return r.ratio(func(s Sample) float64 { return s.CPU })
}

// Tail returns our 99th-percentile wait over the peer's: below 1 is better. A wait
// under a microsecond counts as one, since reading the clock is much of it.
func (r Row) Tail() benchmath.Summary {
	if r.Ours.Typical().P99 == 0 {
		return benchmath.Summary{}
	}
	return r.ratio(func(s Sample) float64 { return max(s.P99, 1000) })
}

func (r Row) ratio(figure func(Sample) float64) benchmath.Summary {
	return summarize(len(r.Ours.Rounds), func(i int) float64 {
		if peer := figure(r.Peer.Rounds[i]); peer > 0 {
			return figure(r.Ours.Rounds[i]) / peer
		}
		return 0
	})
}

func summarize(rounds int, value func(round int) float64) benchmath.Summary {
	values := make([]float64, rounds)
	for i := range values {
		values[i] = value(i)
	}
	return benchmath.AssumeNothing.Summary(benchmath.NewSample(values, &benchmath.DefaultThresholds), 0.95)
}
