package stress

import (
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Run checks locks from newLock, and runs each scenario as a subtest of t. The subtests
// that -run selects share the whole duration.
//
// A subtest fails on a violation that [ExpectFailure] does not excuse, and when the
// scenario was not allowed to run or could not decide, unless [AllowSkips] is given or an
// excused violation is what cut it short.
//
// Run starts the test binary again and runs t's test there, as far as this call, so
// the test's earlier side effects repeat, and later its clean-ups. newLock is called in that
// child, once for each trial. It may return the same lock every time. In a loop, give
// each call a subtest of its own, by which the child can find it.
func Run[L sync.Locker](t *testing.T, newLock func() L, options ...Option) {
	t.Helper()
	c, err := callIn(t, reflect.ValueOf(newLock).Pointer())
	switch {
	case newLock == nil:
		t.Fatal(errNilFactory)
	case err != nil:
		t.Fatal("stress:", err)
	case c.isServed():
		serveLock(newLock)
		t.SkipNow()
	case InChild():
		return
	}
	selected := func(s Scenario) bool { return subtestSelected(t.Name() + "/" + s.subtest()) }
	report, err := runSession(t.Context(), c, options, selected, func(s *session, run func(Scenario) error) (err error) {
		t.Helper()
		for _, scenario := range s.planned {
			t.Run(scenario.subtest(), func(t *testing.T) {
				t.Helper()
				if err = run(scenario); err != nil {
					t.Skip("the run failed")
				}
				s.result(scenario).reportTo(t)
			})
			if err != nil {
				break
			}
			s.open = slices.DeleteFunc(s.open, func(other Scenario) bool { return other == scenario })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, note := range report.notes() {
		t.Log(note)
	}
}

// reportTo makes r the outcome of its subtest. It does not name a line of the caller, whose stack is on another goroutine.
func (r Result) reportTo(t *testing.T) {
	text := r.String()
	if remedy := r.remedy(); r.Failed() && remedy != "" {
		text += "\n\n" + remedy
	}
	_, _ = fmt.Fprintln(t.Output(), text) // It cannot fail.
	if r.Failed() {
		t.Fail()
	} else if r.Verdict == Skipped || r.Verdict == Inconclusive {
		t.SkipNow()
	}
}

// remedy says what would keep r from failing its test, or returns "" if only a fix of the lock should.
func (r Result) remedy() string {
	switch {
	case r.CutShortBy != "":
		return "Fix the " + string(r.CutShortBy) + " violation, which is reported in this run."
	case r.Violation == nil:
		return "To accept a scenario that checked nothing, pass stress.AllowSkips(), or leave it out with stress.Skip(stress." + r.Scenario.identifier() + ")."
	case r.Violation.Property.optional() && !r.Violation.Crashed:
		return "If the lock does not promise this, pass stress.ExpectFailure(stress." + r.Violation.Property.identifier() + ")."
	}
	return ""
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
func short() bool { return testFlag("short") == "true" }

// testFlag returns the value of a flag of package testing, or "" outside tests.
func testFlag(name string) string {
	if f := flag.Lookup("test." + name); f != nil {
		return f.Value.String()
	}
	return ""
}

// testArgs returns the arguments that make a test binary run one test. It keeps the
// user's own flags, and drops those of package testing: a child must not write the
// parent's profiles and logs. It does add to the directory from which the parent reads its coverage.
func testArgs(args []string, test string) []string {
	kept := []string{"-test.run=" + testPattern(test), fmt.Sprint("-test.short=", short())}
	if directory := testFlag("gocoverdir"); directory != "" {
		kept = append(kept, "-test.gocoverdir="+directory)
	}
	return append(kept, usersArgs(args)...)
}

// usersArgs returns args without the flags of package testing.
func usersArgs(args []string) (kept []string) {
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
