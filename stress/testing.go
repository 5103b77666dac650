package stress

import (
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Run checks locks from newLock, and reports each scenario as a subtest of t.
// A subtest fails on a violation that [ExpectFailure] does not excuse, and when the
// scenario could not run or could not decide, unless [AllowSkips] is given or an
// excused violation is what cut it short.
//
// Run starts the test binary again and runs t's test there, as far as this call, so
// the test's earlier side effects repeat. newLock is called in that child, once for
// each trial. It may return the same lock every time.
func Run[L sync.Locker](t *testing.T, newLock func() L, options ...Option) {
	t.Helper()
	c := call{id: fmt.Sprintf("call %d in %q", countCall(t), t.Name()), name: t.Name(), test: t.Name()}
	report, err := check(t.Context(), c, newLock, options)
	for _, result := range report.Results {
		t.Run(result.Scenario.subtest(), func(t *testing.T) {
			t.Helper()
			switch {
			case result.Failed():
				t.Error(result.String() + "\n\n" + result.remedy())
			case result.Verdict == Skipped || result.Verdict == Inconclusive:
				t.Skip(result)
			default:
				t.Log(result)
			}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}

// remedy names the option that would keep r from failing its test.
func (r Result) remedy() string {
	switch {
	case r.CutShortBy != "":
		return "Fix the " + string(r.CutShortBy) + " violation, which is reported in this run. " + expectation(r.CutShortBy)
	case r.Violation == nil:
		return "To accept a scenario that checked nothing, pass stress.AllowSkips(), or leave it out with stress.Skip(stress." + r.Scenario.identifier() + ")."
	case r.Violation.Crashed:
		return "No option excuses a crash."
	}
	return expectation(r.Violation.Property)
}

func expectation(property Scenario) string {
	return "If the lock does not promise this, pass stress.ExpectFailure(stress." + property.identifier() + ")."
}

var calls = struct {
	sync.Mutex
	made map[*testing.T]int
}{made: map[*testing.T]int{}}

// countCall numbers the calls of Run in one run of one test, from 1.
func countCall(t *testing.T) int {
	calls.Lock()
	defer calls.Unlock()
	if calls.made[t]++; calls.made[t] == 1 {
		t.Cleanup(func() {
			calls.Lock()
			defer calls.Unlock()
			delete(calls.made, t)
		})
	}
	return calls.made[t]
}

var testFunction = regexp.MustCompile(`^(?:.*/)?[^./]+\.((?:Test|Example|Fuzz)[^.\[]*)`)

// callingTest returns the name of the top-level test on the caller's stack, or "".
func callingTest() (name string) {
	if !testing.Testing() {
		return ""
	}
	stack := make([]uintptr, 256)
	for frames, more := runtime.CallersFrames(stack[:runtime.Callers(0, stack)]), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if match := testFunction.FindStringSubmatch(frame.Function); match != nil && match[1] != "TestMain" && strings.HasSuffix(frame.File, "_test.go") {
			name = match[1]
		}
	}
	return name
}

// short reports whether this is a test run with -short.
func short() bool {
	f := flag.Lookup("test.short")
	return f != nil && f.Value.String() == "true"
}

// testArgs returns the arguments that make a test binary run one test. It keeps the
// user's own flags, and drops those of package testing: a child must not write the
// parent's profiles and logs.
func testArgs(args []string, test string) []string {
	kept := []string{"-test.run=" + testPattern(test), fmt.Sprint("-test.short=", short())}
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return slices.Concat(kept, args[i:])
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		f := flag.Lookup(name)
		if f == nil || !strings.HasPrefix(args[i], "-") || !strings.HasPrefix(name, "test.") {
			kept = append(kept, args[i])
		} else if boolean, ok := f.Value.(interface{ IsBoolFlag() bool }); !hasValue && (!ok || !boolean.IsBoolFlag()) {
			i++
		}
	}
	return kept
}

func testPattern(test string) string {
	levels := strings.Split(test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}
