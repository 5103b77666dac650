package stress

import "time"

// A Report is the outcome of [Check]. Its durations are nanoseconds in JSON.
type Report struct {
	Lock    string   `json:"lock"`
	Seed    uint64   `json:"seed"`
	Results []Result `json:"results"`
	// Unclaimed lists the scenarios that were not run for want of [SuspendSafe].
	Unclaimed []Scenario `json:"unclaimed,omitempty"`
	// Unexercised lists the signatures of the lock's methods that look like locking, and were never called.
	Unexercised []string `json:"unexercised,omitempty"`
	// Note says what went wrong as the child cleaned up, if anything did.
	Note string `json:"note,omitempty"`
}

// Failures returns the results that should fail a test.
func (r Report) Failures() []Result {
	var failures []Result
	for _, result := range r.Results {
		if result.Failed() {
			failures = append(failures, result)
		}
	}
	return failures
}

// Result returns the result of scenario s, and whether the report has one.
func (r Report) Result(s Scenario) (Result, bool) {
	for _, result := range r.Results {
		if result.Scenario == s {
			return result, true
		}
	}
	return Result{}, false
}

// A Verdict is what a scenario concluded.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"         // no probe found a fault
	Violated     Verdict = "violation"    // the lock broke a promise
	Skipped      Verdict = "skipped"      // the scenario cannot run here
	Inconclusive Verdict = "inconclusive" // it ran, and could not decide
)

// A Technique is how a scenario looked for faults.
type Technique string

// The techniques, strongest first.
const (
	Stepping Technique = "stepping" // a thread was stopped instruction by instruction
	Sampling Technique = "sampling" // it was stopped wherever it happened to be
	Running  Technique = "running"  // no thread was frozen
)

// A Result is the outcome of one scenario.
type Result struct {
	Scenario Scenario `json:"scenario"`
	Verdict  Verdict  `json:"verdict"`
	// Excused is set on a verdict other than Pass that [ExpectFailure] or [AllowSkips] accepts,
	// and on a scenario that this system has no means to run.
	Excused   bool      `json:"excused,omitempty"`
	Technique Technique `json:"technique,omitempty"`
	// Probes counts the situations that were set up and judged.
	Probes int `json:"probes"`
	// Instructions counts the distinct instructions at which a thread was frozen for a probe.
	Instructions int `json:"instructions"`
	// Laps counts the passes through the lock by threads that ran freely.
	Laps int `json:"laps,omitempty"`
	// Slowest is the longest that a probe waited for the lock. It is not judged.
	Slowest time.Duration `json:"slowest"`
	Elapsed time.Duration `json:"elapsed"`
	// Note says why a scenario was skipped or inconclusive, or what else it saw.
	Note      string     `json:"note,omitempty"`
	Violation *Violation `json:"violation,omitempty"`
	// CutShortBy is set if the scenario was inconclusive because the lock broke this other promise.
	CutShortBy Scenario `json:"cutShortBy,omitempty"`
}

// Failed reports whether r should fail a test.
func (r Result) Failed() bool { return r.Verdict != Pass && !r.Excused }

// checkedNothing reports whether r has no grounds for a pass. Where threads can be
// stepped, laps alone are not enough.
func (r Result) checkedNothing() bool {
	return r.Probes == 0 && (r.Laps == 0 || r.Technique == Stepping)
}

// A Violation is a broken promise, with the evidence.
type Violation struct {
	// Property is the promise. A fault is filed under the scenario that checks it, whichever
	// came upon it, so this differs from [Result.Scenario] only if that one was left out
	// or, under [Run], had already been reported.
	Property Scenario `json:"property"`
	// Summary says what happened.
	Summary string `json:"summary"`
	// Crashed is set if the lock panicked or ended the process. Output is then what it printed.
	Crashed bool   `json:"crashed,omitempty"`
	Output  string `json:"output,omitempty"`
	// Race is set if the race detector reported a data race. Output is then that report.
	Race bool `json:"race,omitempty"`
	// Steps lists what the threads were told to do, from the making of the lock, unless that is long.
	Steps []string `json:"steps,omitempty"`
	// Frozen says where threads were held to bring the fault about, and Stuck where others then waited.
	Frozen []Thread `json:"frozen,omitempty"`
	Stuck  []Thread `json:"stuck,omitempty"`
	// Replay is a token for the [Replay] option, and Command a shell line that uses it.
	// Both are empty unless the replay has been seen to bring the fault about again.
	Replay  string `json:"replay"`
	Command string `json:"command"`
}

// A Thread is where one thread was.
type Thread struct {
	Role string `json:"role"`
	// Call is the method of the lock that it was in.
	Call string `json:"call"`
	// Asleep is set on a thread that was frozen in a wait, and so as soon as it was woken.
	Asleep bool `json:"asleep,omitempty"`
	// At is the innermost frame in the lock's own source. It is zero if that is not known.
	At Frame `json:"at,omitzero"`
	// Stack holds the calls that are known, innermost first.
	Stack []Frame `json:"stack,omitempty"`
}

// A Frame is a place in a function. C code without line tables has no File or Line.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}
