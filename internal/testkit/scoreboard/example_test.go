package scoreboard_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/testkit/scoreboard"
	"github.com/threadcritical/threadcritical/stress"
)

func ExampleText() {
	frozen := stress.Thread{Role: "contender", Call: "Lock", At: stress.Frame{Function: "example.com/ticket.(*Lock).Lock", File: "/src/ticket/lock.go", Line: 12}}
	fmt.Print(scoreboard.Text([]stress.Report{
		{Lock: "spin", Results: []stress.Result{
			{Scenario: stress.Wake, Verdict: stress.Pass, Technique: stress.Stepping, Probes: 900, Instructions: 14},
		}},
		{Lock: "ticket", Results: []stress.Result{
			{Scenario: stress.Wake, Verdict: stress.Violated, Probes: 7, Violation: &stress.Violation{Frozen: []stress.Thread{frozen}}},
			{Scenario: stress.Timeouts, Verdict: stress.Skipped, Note: "the lock has no TryLock"},
		}},
	}))
	// Output:
	// scenario   spin        ticket
	// wake       ok 900/14   FAIL 7
	// timeouts   -           skipped
	//
	// ok P/I: passed P probes with a thread frozen at I distinct instructions, by stepping.
	// ok: passed with no thread frozen. FAIL P: broke at probe P. -: does not apply.
	// fairness: the longest wait among looping threads; not judged.
	//
	// ticket, wake: contender frozen in Lock at ticket/lock.go:12 (ticket.(*Lock).Lock)
	// skipped: the lock has no TryLock
}
