package explore

import (
	"slices"
	"time"
)

// A pace is what is known of how long the body takes, and of the timers that it sets.
type pace struct {
	runs     int
	usual    time.Duration   // the shortest run
	slowest  time.Duration   // the longest that ended by itself
	total    time.Duration   // of all runs
	spun     time.Duration   // in freezes that lasted until their limit
	lingered time.Duration   // in waits for goroutines that outlived the body
	timers   []time.Duration // in order
}

func (p *pace) known() bool { return p.runs > 0 }

func (p *pace) record(took time.Duration, of plan) {
	if of.outwait > 0 {
		return
	}
	if p.runs++; p.runs == 1 || took < p.usual {
		p.usual = took
	}
	p.slowest, p.total = max(p.slowest, took), p.total+took
}

// noteTimer records a timer. One far longer than the search is taken for a guard that never fires.
func (p *pace) noteTimer(length, searchTime time.Duration) {
	const horizon = 10 * time.Second
	if length <= 0 || length > max(horizon, searchTime) {
		return
	}
	// Lengths that are worked out from a deadline all differ, so keep one in each eighth.
	at, _ := slices.BinarySearch(p.timers, length)
	switch {
	case at < len(p.timers) && p.timers[at] <= length+length/8:
	case at > 0 && length <= p.timers[at-1]+p.timers[at-1]/8:
		p.timers[at-1] = length
	default:
		p.timers = slices.Insert(p.timers, at, length)
	}
}

func (p *pace) longestTimer() time.Duration {
	if len(p.timers) == 0 {
		return 0
	}
	return p.timers[len(p.timers)-1]
}

// holds returns the timers that a freeze may outlast. A timer that is longer than shortTimer,
// and than the body's usual run, is likely to be the test's own limit on how long things may take.
func (p *pace) holds() []time.Duration {
	const shortTimer, longestHold = 10 * time.Millisecond, 500 * time.Millisecond
	n, _ := slices.BinarySearch(p.timers, min(max(shortTimer, p.usual), longestHold)+1)
	return p.timers[:n]
}

// outlastedTimer reports whether a run that took this long may have run into such a limit.
func (p *pace) outlastedTimer(took time.Duration) bool {
	limits := p.timers[len(p.holds()):]
	return len(limits) > 0 && took >= limits[0]
}

// spinLimit is how long a freeze lasts if the others never block. They may only be waiting
// for a processor, so they get a time slice more, as long as little time is lost that way.
func (p *pace) spinLimit(patient bool) time.Duration {
	const timeSlice = 8 * time.Millisecond
	limit := min(500*time.Microsecond+2*p.usual, 250*time.Millisecond)
	if patient || p.spun < p.total/8 {
		limit += timeSlice
	}
	return limit
}

// countingLimit is how long into a run visits are still counted.
func (p *pace) countingLimit() time.Duration { return 100*time.Millisecond + 2*p.usual }
