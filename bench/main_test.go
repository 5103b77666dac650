package main

import (
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

func briefly(pattern string) measure.Plan {
	return measure.Plan{Pattern: pattern, Rounds: 1, Each: time.Millisecond}
}

func TestEveryCaseRunsAndIsReportedOnce(t *testing.T) {
	cases := lockcheckCases(1000)
	if !checking {
		cases = append(cases, allCases()...)
	}
	var out strings.Builder
	require.NoError(t, run(&out, cases, options{Plan: briefly("")}))
	for _, c := range cases {
		for _, ours := range c.Ours {
			start := regexp.QuoteMeta(strings.TrimSpace(tableRow(c.Group, c.Name, ours.Name)))
			assert.Len(t, regexp.MustCompile(start+`[^|]+(\| \d[^|]+){3}\|`).FindAllString(out.String(), -1), 1, "%v: %s", c, ours.Name)
		}
	}
	assert.NotRegexp(t, "NaN|Inf", out.String())
}

// fixed is a case in which ours always gives one sample, and the peer takes a microsecond for everything.
func fixed(group, name string, ours measure.Sample) measure.Case {
	always := func(name string, s measure.Sample) []measure.Contender {
		return []measure.Contender{{Name: name, Run: func(time.Duration) measure.Sample { return s }}}
	}
	return measure.Case{Group: group, Name: name, Ours: always("ours", ours), Peers: always("peer", measure.Sample{Time: 1000, CPU: 1000, P99: 1000})}
}

func TestReportGivesRatiosMeansAndWorstCases(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, []measure.Case{
		fixed("a", "fast", measure.Sample{Time: 125, CPU: 250, P99: 9000, Allocated: 96}),
		fixed("b", "other", measure.Sample{Time: 1000}),
		fixed("a", "slow", measure.Sample{Time: 2000, CPU: 4000, P99: 50}),
	}, options{Plan: measure.Plan{Rounds: 6, Each: 1}}))
	for _, row := range []string{
		"| a | fast | ours | peer | 125ns, 96 B | 1µs | 8.00 (8.00 to 8.00) | 0.25 (0.25 to 0.25) | 9.00 (9.00 to 9.00) | 9µs | 1µs |",
		"| a | ours | 2 | 2.00 | 0.50 | slow | 1.00 | 4.00 | 3.00 | 9.00 | fast |",
		"| b | ours | 1 | 1.00 | 1.00 | other | - | - | - | - | - |",
	} {
		assert.Contains(t, out.String(), "\n"+row+"\n")
	}
}

func TestChurnSeesOnlyWhatIsKept(t *testing.T) {
	const n, size = 10000, 128 // A lock that is alone on its cache line takes at least that.
	var leaked []sync.Locker
	leaky := func() sync.Locker { leaked = append(leaked, syncMutex.make()); return leaked[len(leaked)-1] }
	assert.Less(t, churn(n)(syncMutex.make, 0).Kept, n*size/10.0)
	assert.Greater(t, churn(n)(leaky, 0).Kept, n*size*1.0)
	runtime.KeepAlive(leaked)
}

func TestProfileRunsOnlyTheChosenContender(t *testing.T) {
	c, ran := fixed("a", "b", measure.Sample{}), false
	c.Ours[0].Run = nil
	c.Peers[0].Run = func(time.Duration) measure.Sample { ran = true; return measure.Sample{} }
	file := filepath.Join(t.TempDir(), "cpu.out")
	require.NoError(t, run(io.Discard, []measure.Case{c}, options{Plan: briefly("a/b"), profile: file, contender: "peer"}))
	assert.True(t, ran)
	assert.FileExists(t, file)
}

func TestBadOptionsAreNamed(t *testing.T) {
	cases := []measure.Case{fixed("a", "b", measure.Sample{}), fixed("a", "c", measure.Sample{})}
	file := filepath.Join(t.TempDir(), "missing", "cpu.out")
	for message, o := range map[string]options{
		"-rounds":                    {Plan: measure.Plan{Each: 1}},
		"-run: error":                {Plan: briefly("(")},
		"no case matches":            {Plan: briefly("z")},
		`it matches ["a/b" "a/c"]`:   {Plan: briefly("a"), profile: file},
		`not one of ["ours" "peer"]`: {Plan: briefly("b"), profile: file, contender: "z"},
		"-cpuprofile: open":          {Plan: briefly("b"), profile: file},
		"needs -cpuprofile":          {Plan: briefly("b"), contender: "peer"},
		"cases of -native":           {Plan: briefly("b"), profile: file, native: true},
	} {
		assert.ErrorContains(t, run(io.Discard, cases, o), message)
	}
}
