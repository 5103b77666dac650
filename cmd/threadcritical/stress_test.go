package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

const argsVariable = "THREADCRITICAL_TEST_ARGS"

// stressCommand returns a process that acts as "threadcritical stress" with the given flags.
// That process, and the children that it starts, get no further than this call.
func stressCommand(t *testing.T, flags string) *exec.Cmd {
	t.Helper()
	if testenv.InChild(t) {
		os.Exit(run(strings.Fields(os.Getenv(argsVariable)), os.Stdout, os.Stderr))
	}
	cmd := testenv.Child(t, argsVariable+"=stress "+flags)
	cmd.Args = append(cmd.Args, "-test.v=false", "-test.paniconexit0=false")
	return cmd
}

func stressOutput(t *testing.T, flags string) (stdout string, code int) {
	t.Helper()
	cmd := stressCommand(t, flags)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	require.NotNil(t, cmd.ProcessState)
	assert.NotContains(t, stderr.String(), "locks done", "progress is for terminals")
	return string(out), cmd.ProcessState.ExitCode()
}

func TestTableShowsOursHoldingAndAChannelFailing(t *testing.T) {
	needFreezing(t)
	t.Parallel()
	out, code := stressOutput(t, "-locks mutex,channel -scenarios reacquire -duration 200ms")
	assert.Zero(t, code, out)
	assert.Regexp(t, `reacquire +ok [1-9]\d*/\d+ +FAIL [1-9]`, out)
	assert.Regexp(t, `channel, reacquire: contender frozen .*scoreboard.go:\d+`, out)
}

func TestJSONCarriesAReplayThatWorks(t *testing.T) {
	needFreezing(t)
	t.Parallel()
	out, _ := stressOutput(t, "-locks channel -scenarios wake -seed 7 -json")
	var document struct{ Reports []stress.Report }
	require.NoError(t, json.Unmarshal([]byte(out), &document), out)
	assert.EqualValues(t, 7, document.Reports[0].Seed)
	v := document.Reports[0].Results[0].Violation
	require.NotNil(t, v, out)

	out, _ = stressOutput(t, strings.ReplaceAll(strings.TrimPrefix(v.Command, "threadcritical stress"), "'", ""))
	assert.Contains(t, out, "violation of wake")
}

func TestOnlyOurLocksDecideTheExitCode(t *testing.T) {
	for _, c := range []struct {
		ours, other stress.Verdict
		code        int
	}{
		{stress.Pass, stress.Violated, 0},
		{stress.Pass, stress.Inconclusive, 0},
		{stress.Violated, stress.Skipped, exitViolation},
		{stress.Inconclusive, stress.Pass, exitUnchecked},
		{stress.Pass, stress.Skipped, exitUnchecked},
	} {
		reports := []stress.Report{{Results: []stress.Result{{Verdict: c.ours}}}, {Results: []stress.Result{{Verdict: c.other}}}}
		assert.Equal(t, c.code, exitCode([]namedLock{{ours: true}, {}}, reports), "%+v", c)
	}
}

func TestBadCommandLineIsRefused(t *testing.T) {
	for line, message := range map[string]string{
		"":                             "Usage:",
		"stres":                        `unknown command "stres"`,
		"stress -nope":                 "not defined: -nope",
		"stress -a\x1b[2J\u009b":       `not defined: -a\x1b[2J\u009b`,
		"stress ---\a":                 `syntax: ---\a`,
		"header -a\x1b[2J":             `not defined: -a\x1b[2J`,
		"stress extra":                 `unexpected argument "extra"`,
		"stress -locks mutex,spin":     `unknown lock "spin"`,
		"stress -scenarios wak":        `unknown scenario "wak"`,
		"stress -duration -1s":         "the duration is -1s",
		"stress -replay x":             "one lock",
		"stress -locks sync -replay x": "not a replay token",
	} {
		var stdout, stderr strings.Builder
		assert.Equal(t, exitUsage, run(strings.Fields(line), &stdout, &stderr), line)
		assert.Contains(t, stderr.String(), message)
		assert.Empty(t, stdout.String())
	}
}

func TestHelpNamesEveryLockAndScenario(t *testing.T) {
	var help strings.Builder
	assert.Zero(t, run([]string{"stress", "-h"}, &help, &help))
	for _, name := range lockFlags() {
		assert.Contains(t, help.String(), "\n  "+name+" ")
	}
	for _, scenario := range stress.Scenarios() {
		assert.Contains(t, help.String(), scenario.Promise())
	}
}
