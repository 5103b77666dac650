package explore

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A plan is a schedule, with what the run is to observe.
type plan struct {
	Schedule
	trace      []uintptr // sites whose visits are to be recorded
	watch      []uintptr // sites at which to note that others pass during a freeze
	watchEarly bool      // watch them from the start, which changes the timing but misses nothing
	describe   bool      // record the goroutines at the end of a freeze
	// outwait prolongs the freeze waitedFor, until the others have had this long.
	outwait   time.Duration
	waitedFor Freeze
	noLinger  bool // do not wait for the goroutines that the body leaves behind

	single   *single   // what the planner took from its queue, if anything
	strategy *strategy // that is to be charged for the run, if any
}

// A site is what the search knows of one [tracer.Site].
type site struct {
	tracer.Site
	function uintptr
	// sought is set while a breakpoint waits for the next run to reach it: the first, or one that shows a lead.
	sought, reached bool
	// leads holds freezes after which it has been reached. Many a site is reached only if another goroutine is held back.
	leads           [][]Freeze
	aimed, hit      int  // how many runs have had a freeze waiting for it, and how many of those took effect
	firstRun        bool // it was first reached in the first run of a process
	aimedInFirstRun int
	visits          int  // the latest at which a thread has been frozen
	hadTurn         bool // a run has aimed at it
	// concurrent is set once it has been seen in a trace, where it came after setUpVisits.
	setUpVisits int
	concurrent  bool
}

// A point is a visit to a site at which a thread has been frozen.
type point struct {
	*site
	visit int
}

func (at point) freeze() Freeze { return Freeze{PC: at.PC, Visit: at.visit} }

// A single is a visit to a site that waits for its turn.
type single struct {
	point
	misses int
}

// rank orders the queue. Races are mostly between operations that synchronize, and at early visits.
func (s single) rank() int {
	const earlyTries = 3
	if s.misses > 0 && s.visits == 0 && s.aimed < earlyTries { // It needs a lead to be tried at all.
		return basicRank
	}
	rank := max(s.visit-1-s.setUpVisits, 0)
	switch {
	case !s.concurrent:
		rank = basicRank + 2*rank
	case !s.Sync:
		rank += 2
	}
	return rank + (basicRank+1)*s.misses
}

const (
	// Singles up to this rank, which takes in every first visit, come before anything else.
	basicRank = 3
	// Each visit up to everyVisit is tried. Later ones are sampled up to lastVisit, since each costs a trap.
	everyVisit, lastVisit = 33, 1100
	// The most freezes in one schedule.
	mostFreezes = 4
)

// A strategy is one way of making schedules. The one that has used the least time goes next.
type strategy struct {
	next  func() (plan, bool)
	share int
	spent time.Duration // divided by its share
	// A run's time is multiplied by cost, which is high when the strategy is repeating itself.
	cost int
}

// A planner chooses schedules from what earlier runs have reached.
type planner struct {
	random       *rand.Rand
	sites        map[uintptr]*site
	reached      []*site
	sought       []uintptr // again, and so in need of a breakpoint
	queue        []single
	traces       []trace
	points       []point
	tries        map[[mostFreezes]Freeze]int
	holds        []time.Duration
	strategies   []*strategy
	firstRunSeen bool // the first run of a process has been watched for sites
}

func newPlanner(random *rand.Rand) *planner {
	p := &planner{random: random, sites: map[uintptr]*site{}, tries: map[[mostFreezes]Freeze]int{}}
	p.strategies = []*strategy{
		{next: p.tracedPair, share: 10}, {next: p.combination, share: 3}, {next: p.laterSingle, share: 3},
		{next: p.heldSingle, share: 6}, {next: p.missedSite, share: 2}, {next: p.tracedRun, share: 2},
	}
	return p
}

// add makes the sites of a function known, and returns their addresses.
func (p *planner) add(function uintptr) (pcs []uintptr) {
	for _, s := range tracer.Sites(function) {
		p.sites[s.PC], pcs = &site{Site: s, function: function, sought: true}, append(pcs, s.PC)
	}
	return pcs
}

// reach records that r has come to s, which was sought.
func (p *planner) reach(s *site, r *run) {
	s.sought = false
	s.addLead(r.taken)
	switch {
	case !s.reached:
		s.reached, s.firstRun = true, r.FirstRun
		p.reached = append(p.reached, s)
		p.queue = append(p.queue, single{point: point{s, 1}})
	case s.visits == 0 && len(r.taken) > 0:
		p.queue = append(p.queue, single{point: point{s, 1}, misses: 1})
	}
}

func (s *site) addLead(earlier []*stop) {
	const mostLeads = 4
	var lead []Freeze
	for _, stop := range earlier[:min(len(earlier), mostFreezes/2)] {
		lead = append(lead, stop.Freeze)
	}
	if len(lead) > 0 {
		s.leads = append(s.leads[max(len(s.leads)-mostLeads+1, 0):], lead)
	}
}

func (p *planner) reachedPCs() (pcs []uintptr) {
	for _, s := range p.reached {
		pcs = append(pcs, s.PC)
	}
	return pcs
}

func (p *planner) progress() (reached, tried int, outOfTime bool) {
	for _, s := range p.reached {
		if s.visits > 0 {
			tried++
		}
		// One that a freeze has only just led to says nothing of the time.
		outOfTime = outOfTime || !s.hadTurn && len(s.leads) == 0 && !s.firstRun
	}
	return len(p.reached), tried, outOfTime
}

// next returns the plan of the next run. holds lists the times for which a freeze may be prolonged.
func (p *planner) next(holds []time.Duration) plan {
	p.holds = holds
	if next, ok := p.popSingle(basicRank); ok {
		return next
	}
	slices.SortStableFunc(p.strategies, func(a, b *strategy) int { return cmp.Compare(a.spent, b.spent) })
	for _, s := range p.strategies {
		if next, ok := s.next(); ok {
			key := keyOf(next.Freezes)
			next.strategy, s.cost = s, 1+p.tries[key]
			p.tries[key]++
			return next
		}
	}
	return plan{}
}

func keyOf(freezes []Freeze) (key [mostFreezes]Freeze) {
	copy(key[:], freezes)
	return key
}

func (p *planner) popSingle(maxRank int) (plan, bool) {
	if len(p.queue) == 0 {
		return plan{}, false
	}
	s := slices.MinFunc(p.queue, func(a, b single) int { return a.rank() - b.rank() })
	if s.rank() > maxRank {
		return plan{}, false
	}
	at := slices.Index(p.queue, s)
	p.queue = slices.Delete(p.queue, at, at+1)
	s.hadTurn = true
	next := plan{Schedule: Schedule{Freezes: []Freeze{s.freeze()}}, single: &s}
	if s.misses > 0 {
		next.Freezes = p.freezesAt(s.point)
	}
	return next, true
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// laterSingle works through the queue, and then goes over the points again: a select or a timer may go another way.
func (p *planner) laterSingle() (plan, bool) {
	if next, ok := p.popSingle(2 * lastVisit); ok || len(p.points) == 0 {
		return next, ok
	}
	return p.leastTried(func() []Freeze { return p.freezesAt(p.pickPoint()) }), true
}

// heldSingle keeps a thread frozen while one of the body's timers fires.
func (p *planner) heldSingle() (plan, bool) {
	if len(p.holds) == 0 || len(p.points) == 0 {
		return plan{}, false
	}
	return p.leastTried(func() []Freeze { return p.withHold(p.freezesAt(p.pickPoint())) }), true
}

func (p *planner) withHold(freezes []Freeze) []Freeze {
	freezes = withoutHolds(freezes) // They would add up, and outlast a timer that is not meant to fire.
	freezes[p.random.IntN(len(freezes))].Hold = pick(p.random, p.holds)
	return freezes
}

// missedSite goes back to a site that was reached once, but not when a freeze was waiting for it.
func (p *planner) missedSite() (plan, bool) {
	if !p.firstRunSeen {
		p.firstRunSeen = true
		return plan{Schedule: Schedule{FirstRun: true}}, true
	}
	missed := slices.DeleteFunc(slices.Clone(p.reached), func(s *site) bool { return s.visits > 0 })
	if len(missed) == 0 {
		return plan{}, false
	}
	// Code that runs once in a process needs a new process, which is slow.
	once := slices.DeleteFunc(slices.Clone(missed), func(s *site) bool { return !s.firstRun || s.aimedInFirstRun > 1 })
	if len(once) > 0 {
		rank := func(s *site) int { return single{point{s, 1}, s.aimedInFirstRun}.rank() }
		s := slices.MinFunc(once, func(a, b *site) int { return rank(a) - rank(b) })
		s.aimedInFirstRun++
		return plan{Schedule: Schedule{Freezes: []Freeze{{PC: s.PC, Visit: 1}}, FirstRun: true}}, true
	}
	return p.leastTried(func() []Freeze { return p.freezesAt(point{pick(p.random, missed), 1}) }), true
}

// combination freezes at two points or, as the pairs run out, at three.
func (p *planner) combination() (plan, bool) {
	if len(p.points) < 2 {
		return plan{}, false
	}
	next := p.leastTried(func() []Freeze { return p.freezesAt(p.pickPoint(), p.pickPoint()) })
	if p.tries[keyOf(next.Freezes)] > 0 && p.random.IntN(2) == 0 {
		next.Freezes = p.freezesAt(p.pickPoint(), p.pickPoint(), p.pickPoint())
	}
	// A hold takes as long as many runs, so it gets a share of the time and not of the runs.
	if len(p.holds) > 0 && p.random.Int64N(int64(slices.Max(p.holds)+2*time.Millisecond)) < int64(250*time.Microsecond) {
		next.Freezes = p.withHold(next.Freezes)
	}
	return next, true
}

// freezesAt returns freezes at the points. The more often a site has been missed, the likelier
// that they come after one of its leads, which then ends first.
func (p *planner) freezesAt(points ...point) (freezes []Freeze) {
	var own []Freeze
	for _, at := range points {
		if !slices.Contains(own, at.freeze()) {
			own = append(own, at.freeze())
		}
	}
	for _, at := range points {
		if len(at.leads) == 0 || p.random.IntN(at.aimed+1) <= at.hit && at.hit > 0 {
			continue
		}
		for _, f := range pick(p.random, at.leads) {
			same := func(g Freeze) bool { return g.PC == f.PC && g.Visit == f.Visit }
			if len(freezes)+len(own) < mostFreezes && !slices.ContainsFunc(own, same) && !slices.ContainsFunc(freezes, same) {
				freezes = append(freezes, f)
			}
		}
	}
	return append(freezes, own...)
}

// leastTried draws a few schedules and takes the best. That comes close to going through them all, the likeliest first.
func (p *planner) leastTried(draw func() []Freeze) plan {
	const draws = 8
	best, bestOdds := []Freeze(nil), math.Inf(1)
	for i := 0; i < draws && bestOdds > 1; i++ {
		freezes := draw()
		odds := float64(1 + 12*p.tries[keyOf(freezes)])
		for _, f := range freezes {
			odds *= float64(point{p.sites[f.PC], f.Visit}.odds())
		}
		if odds < bestOdds {
			best, bestOdds = freezes, odds
		}
	}
	return plan{Schedule: Schedule{Freezes: best}}
}

func (p *planner) pickPoint() point {
	for {
		if at := pick(p.random, p.points); p.random.IntN(at.odds()) == 0 {
			return at
		}
	}
}

// odds says how much less often a point is drawn than the most promising. Late visits are mostly those of a spin.
func (at point) odds() int {
	odds := max(at.visit-at.setUpVisits-1, 1)
	if !at.Sync {
		odds *= 8
	}
	if !at.concurrent || at.visit <= at.setUpVisits {
		odds *= 16
	}
	return odds
}

// learn records what came of a plan, which took this long.
func (p *planner) learn(r *run, took time.Duration) {
	if s := r.strategy; s != nil {
		s.spent += took * time.Duration(s.cost) / time.Duration(s.share)
	}
	for _, f := range r.Freezes {
		if f.Visit == 1 {
			p.sites[f.PC].aimed++
		}
	}
	stops := r.taken
	for i, stop := range stops {
		s := p.sites[stop.PC]
		if s.addLead(stops[:i]); stop.Visit == 1 {
			s.hit++
		}
		s.concurrent = s.concurrent || stop.overlapped
		if stop.Visit > s.visits {
			p.advance(s, stop.Visit, r)
		}
	}
	// The order of two freezes says only which ends first, so it matters only if they overlap.
	if len(r.Freezes) == 2 && !slices.ContainsFunc(r.taken, func(s *stop) bool { return s.overlapped }) {
		p.tries[keyOf([]Freeze{r.Freezes[1], r.Freezes[0]})]++
	}
	p.addTrace(r)
	if s := r.single; s != nil && s.visits == 0 && s.misses == 0 && len(s.leads) > 0 {
		p.queue = append(p.queue, single{s.point, 1})
	} else if s != nil && s.visits == 0 {
		s.sought, p.sought = true, append(p.sought, s.PC)
	} else if s != nil && s.visits < s.visit {
		switch seen := r.visits[s.PC]; {
		case seen > s.visits: // That was the last visit, which is often a special one.
			p.queue = append(p.queue, single{point{s.site, seen}, s.misses})
		case s.misses < 2 && s.concurrent:
			p.queue = append(p.queue, single{s.point, s.misses + 1})
		}
	}
}

// advance records that r froze a thread at a later visit to s than any run before it.
func (p *planner) advance(s *site, visit int, r *run) {
	s.visits = visit
	if r.FirstRun {
		return
	}
	p.points = append(p.points, point{s, visit})
	next := visit + 1
	if visit >= everyVisit {
		next += p.random.IntN(visit / 2)
	}
	if next <= lastVisit {
		p.queue = append(p.queue, single{point: point{s, next}})
	}
}
