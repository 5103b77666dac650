package explore

import "time"

const (
	// A schedule is the cause of a fault if it brings the fault back this often, in at most mostTries runs.
	enoughSeen, mostTries = 3, 10
	// A schedule that seldom works gets this many runs, to show that it works at all.
	patientTries = 300
)

func (f *Fault) rate() float64 { return float64(f.Seen) / float64(max(f.Tries, 1)) }

// reliable accepts fewer than enoughSeen only from a body so slow that the tries were cut short.
func (f *Fault) reliable() bool {
	return f.Seen >= enoughSeen || f.Seen > 0 && f.Tries < mostTries && f.Seen*mostTries >= enoughSeen*f.Tries
}

// minimize returns the fault as the fewest freezes bring it about. If even all of them
// seldom do, the fault is not reliable.
func (e *explorer) minimize(found *Fault) (*Fault, error) {
	if found.Kind == Hung && !e.pace.known() {
		return found, nil // It has used up the time.
	}
	if err := e.measure(found, mostTries); err != nil || !found.reliable() {
		return found, err
	}
	for _, schedule := range found.Schedule.simpler() {
		simpler := &Fault{Kind: found.Kind, Schedule: schedule}
		if err := e.measure(simpler, mostTries); err != nil {
			return nil, err
		}
		if simpler.reliable() {
			return e.describe(simpler)
		}
	}
	return e.describe(found)
}

// measure counts how often f's schedule brings a fault of its kind back, and gives f the evidence of the latest.
func (e *explorer) measure(f *Fault, tries int) error {
	f.Seen, f.Tries = 0, 0
	for start := time.Now(); f.Seen < enoughSeen && f.Tries < tries && (f.Tries == 0 || time.Since(start) < e.Duration/3); {
		again, err := e.repeat(plan{Schedule: f.Schedule}, f.Kind)
		if err != nil {
			return err
		}
		if f.Tries++; again != nil {
			again.Schedule, again.Seen, again.Tries = f.Schedule, f.Seen+1, f.Tries
			*f = *again
		}
	}
	return nil
}

// repeat returns the fault that p brings about, if it is of the given kind.
func (e *explorer) repeat(p plan, kind Kind) (*Fault, error) {
	plans := []plan{p}
	if !p.FirstRun && e.process == nil { // A first run visits other sites than the rest.
		plans = []plan{{}, p}
	}
	for _, next := range plans {
		r, err := e.try(next)
		if err != nil {
			return nil, err
		}
		if r.fault != nil && r.fault.Kind == kind && len(r.fault.Schedule.Freezes) == len(p.Freezes) {
			return r.fault, nil
		}
	}
	return nil, nil
}

// describe brings f about once more, and this time records what the other goroutines do.
// That changes the timing, so it may fail; f then keeps the evidence that it has.
func (e *explorer) describe(f *Fault) (*Fault, error) {
	p := plan{Schedule: f.Schedule, describe: true, watch: e.planner.reachedPCs()}
	for start, tries := time.Now(), 0; len(p.Freezes) > 0 && tries < 3*mostTries && time.Since(start) < e.Duration/3; tries++ {
		p.watchEarly = tries%3 != 2
		described, err := e.repeat(p, f.Kind)
		if err != nil {
			return nil, err
		}
		if described != nil {
			described.Schedule, described.Seen, described.Tries = f.Schedule, f.Seen, f.Tries
			return described, nil
		}
	}
	return f, nil
}

// attribute decides whether the freezes of an unreliable fault had anything to do with it.
func (e *explorer) attribute(f *Fault) (*Fault, error) {
	if err := e.measure(f, patientTries); err != nil || len(f.Schedule.Freezes) == 0 {
		return f, err
	}
	free := &Fault{Kind: f.Kind, Schedule: Schedule{FirstRun: f.Schedule.FirstRun}}
	if err := e.measure(free, patientTries); err != nil {
		return nil, err
	}
	if free.Seen > 0 && 2*free.rate() >= f.rate() {
		return free, nil
	}
	if f.Seen == 0 {
		return f, nil
	}
	return e.describe(f)
}
