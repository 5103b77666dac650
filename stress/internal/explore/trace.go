package explore

import "slices"

// An event is one goroutine's visit to a site.
type event struct {
	point
	goroutine uintptr
	// directs is set on the body's own goroutine if two others are at work. It then mostly starts them and waits.
	directs bool
}

// A trace is the part of a run in which several goroutines were at work. Most sites are outside it,
// in the body's set-up and checks, where a freeze changes nothing.
type trace []event

// tracedVisits is how many visits to one site a trace records.
const tracedVisits = 8

// tracedRun has every visit recorded. Each is a trap, so a large body has only its synchronizing sites traced.
func (p *planner) tracedRun() (next plan, ok bool) {
	const mostSites = 250
	for _, s := range p.reached {
		if s.Sync || len(p.reached) <= mostSites {
			next.trace = append(next.trace, s.PC)
		}
	}
	// With one goroutine held back, the others take other paths.
	if len(p.points) > 0 {
		next.Freezes = p.leastTried(func() []Freeze { return []Freeze{p.pickPoint().freeze()} }).Freezes
	}
	return next, true
}

func (p *planner) addTrace(r *run) {
	events := r.events
	if len(events) == 0 {
		return
	}
	first := slices.IndexFunc(events, func(e event) bool { return e.goroutine != events[0].goroutine })
	if first < 0 {
		return
	}
	second, last := events[first].goroutine, len(events)-1
	for events[last].goroutine == events[0].goroutine {
		last--
	}
	// The others might as well have started a little earlier, or ended a little later.
	const before, after = 1, 2
	for syncs := 0; first > 0 && syncs < before; first-- {
		if events[first-1].Sync {
			syncs++
		}
	}
	for syncs := 0; last < len(events)-1 && syncs < after; last++ {
		if events[last+1].Sync {
			syncs++
		}
	}

	t := trace(events[first : last+1])
	functions := map[uintptr]bool{}
	several := slices.ContainsFunc(t, func(e event) bool { return e.goroutine != events[0].goroutine && e.goroutine != second })
	for i, e := range t {
		t[i].directs = several && e.goroutine == events[0].goroutine
		if functions[e.function] = true; !e.concurrent {
			e.concurrent, e.setUpVisits = true, e.visit-1
		}
	}
	for _, s := range p.reached { // Those that were not traced go with their neighbours.
		s.concurrent = s.concurrent || len(r.trace) < len(p.reached) && !s.Sync && functions[s.function]
	}
	const mostTraces = 64
	if len(p.traces) < mostTraces {
		p.traces = append(p.traces, t)
	} else {
		p.traces[p.random.IntN(mostTraces)] = t
	}
}

// tracedPair freezes two goroutines, each at a point that it has been seen to pass while the other was at work.
func (p *planner) tracedPair() (plan, bool) {
	if len(p.traces) == 0 {
		return plan{}, false
	}
	const draws = 20
	return p.leastTried(func() []Freeze {
		t := pick(p.random, p.traces)
		a, b := p.pickEvent(t), p.pickEvent(t)
		for i := 0; i < draws && t[a].goroutine == t[b].goroutine; i++ {
			b = p.pickEvent(t)
		}
		return p.freezesAt(t.pointWithout(a, b), t.pointWithout(b, a))
	}), true
}

// pointWithout returns the point of event i as it is counted if the goroutine of event frozen goes no further than that.
func (t trace) pointWithout(i, frozen int) point {
	at := t[i].point
	for j := frozen + 1; j < i; j++ {
		if t[j].site == at.site && t[j].goroutine == t[frozen].goroutine {
			at.visit--
		}
	}
	return at
}

func (p *planner) pickEvent(t trace) (index int) {
	for {
		index = p.random.IntN(len(t))
		odds := t[index].odds()
		if t[index].directs {
			odds *= 4
		}
		if p.random.IntN(odds) == 0 {
			return index
		}
	}
}
