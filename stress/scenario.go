package stress

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Scenario checks one promise of a lock, and names that promise in a [Violation].
type Scenario string

// The scenarios, in the order in which they run. Those from Release to FrozenHolder run only
// with [SuspendSafe], or if [Only] or [ExpectFailure] names them.
const (
	// Exclusion stops a thread at each instruction of Lock and of Unlock while others go
	// through. A writer must never share the lock and, under -race, there must be no data race.
	Exclusion Scenario = "exclusion"
	// LostWake runs the same schedules. Once every thread runs again, every waiter must get the lock.
	LostWake Scenario = "lost-wake"
	// Release freezes a waiter while another thread holds the lock. The holder's Unlock must return.
	Release Scenario = "release"
	// Reacquire freezes a waiter likewise. A running thread must be able to take the free lock.
	Reacquire Scenario = "reacquire"
	// Wake freezes a waiter likewise. The other waiters must get the lock.
	Wake Scenario = "wake"
	// FrozenWaiters checks Release, Reacquire and Wake with two or three waiters frozen at once.
	FrozenWaiters Scenario = "frozen-waiters"
	// FrozenHolder freezes the holder. Timed waits must end, and all must recover when it is resumed.
	FrozenHolder Scenario = "frozen-holder"
	// Timeouts checks that TryLock, TryLockFor and LockContext give up while the lock stays
	// held, wherever they were stopped and however it last changed hands, and not early.
	// It runs by default if the lock has any of them.
	Timeouts Scenario = "timeouts"
	// Reentrancy checks that the holder can lock again, and that only the last Unlock lets go.
	// It runs by default if the lock is declared [Reentrant].
	Reentrancy Scenario = "reentrancy"
	// Signals uses the lock under a storm of signals or, on Windows, of brief suspensions.
	Signals Scenario = "signals"
	// Fairness measures how evenly the lock is shared. It is reported, not judged.
	Fairness Scenario = "fairness"

	// Suspend stands for Release, Reacquire, Wake and FrozenWaiters in an [Option].
	Suspend Scenario = "suspend"
)

var (
	suspendScenarios = []Scenario{Release, Reacquire, Wake, FrozenWaiters}
	// interleavedScenarios stop one thread at a time, let others act, and resume it.
	interleavedScenarios = []Scenario{Exclusion, LostWake, Timeouts, Reentrancy}
)

// optional reports whether s checks a promise that a sound lock need not make.
func (s Scenario) optional() bool { return s == FrozenHolder || slices.Contains(suspendScenarios, s) }

// A spec says how a scenario is run.
type spec struct {
	scenario Scenario
	promise  string
	weight   int // its share of the duration
	run      func(*runner) error
}

// share returns the part of duration that falls to s, among scenarios whose weights add up to weights.
func (s spec) share(duration time.Duration, weights int) time.Duration {
	return duration / time.Duration(max(weights, s.weight)) * time.Duration(s.weight)
}

func specs() []spec {
	return []spec{
		{Exclusion, "two threads never hold the lock at once, unless both read", 6, (*runner).interleaveThenRunFreely},
		{LostWake, "a waiter gets the lock once it is free", 6, (*runner).interleaveThenRunFreely},
		{Release, "Unlock returns even if a waiter is frozen", 4, (*runner).sweep},
		{Reacquire, "a running thread can take the free lock even if a waiter is frozen", 4, (*runner).sweep},
		{Wake, "the other waiters get the lock even if one is frozen", 6, (*runner).sweep},
		{FrozenWaiters, "the lock keeps working even if several waiters are frozen", 3, (*runner).sweep},
		{FrozenHolder, "timed waits end even if the holder is frozen, and all recover when it resumes", 2, (*runner).freezeHolder},
		{Timeouts, "a wait with a limit ends at that limit, and not before", 5, (*runner).timeouts},
		{Reentrancy, "the holder can lock again, and only its last Unlock lets go", 3, (*runner).reentrancy},
		{Signals, "signals neither break the lock nor stretch or cut its timeouts", 2, (*runner).signals},
		{Fairness, "reported, not judged: how evenly the lock is shared", 1, (*runner).fairness},
	}
}

// Scenarios lists every scenario, in the order in which they run.
func Scenarios() []Scenario {
	var all []Scenario
	for _, s := range specs() {
		all = append(all, s.scenario)
	}
	return all
}

// Promise says in plain words what s checks.
func (s Scenario) Promise() string { return s.spec().promise }

// spec returns the zero spec if s is not a scenario.
func (s Scenario) spec() spec {
	for _, spec := range specs() {
		if spec.scenario == s {
			return spec
		}
	}
	return spec{}
}

func (s Scenario) subtest() string {
	if slices.Contains(suspendScenarios, s) {
		return string(Suspend + "/" + s)
	}
	return string(s)
}

// identifier returns the name of s's constant.
func (s Scenario) identifier() (name string) {
	for word := range strings.SplitSeq(string(s), "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

// expand replaces Suspend by its members, and rejects names that are not scenarios.
func expand(named []Scenario) ([]Scenario, error) {
	var expanded []Scenario
	for _, s := range named {
		switch {
		case s == Suspend:
			expanded = append(expanded, suspendScenarios...)
		case s.Promise() != "":
			expanded = append(expanded, s)
		default:
			return nil, fmt.Errorf("unknown scenario %q; choose from %v", s, append(Scenarios(), Suspend))
		}
	}
	return expanded, nil
}
