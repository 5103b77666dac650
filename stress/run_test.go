package stress_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

func TestEachCallOfRunChecksItsOwnLock(t *testing.T) {
	text, passed := output(t, func() {
		stress.Run(t, specimen("yielding").New, stress.Only(stress.Timeouts), briefly)
		stress.Run(t, specimen("wrong-unit").New, stress.Only(stress.Timeouts), untilFound)
		for i, name := range []string{"wrong-unit", "yielding"} {
			t.Run("odd name (a+b)/[c", func(t *testing.T) {
				t.Parallel()
				stress.Run(t, specimen(name).New, stress.Only(stress.Timeouts), []stress.Option{untilFound, briefly}[i])
			})
		}
	})
	assert.False(t, passed)
	for _, line := range []string{"PASS: %s/timeouts ", "FAIL: %s/timeouts#01 ", "FAIL: %s/odd_name_(a+b)/[c/timeouts ", "PASS: %s/odd_name_(a+b)/[c#01/timeouts "} {
		assert.Contains(t, text, fmt.Sprintf(line, t.Name()))
	}
	assert.Contains(t, text, "stress.ExpectFailure(stress.Timeouts)")
}

func TestExpectedFailureIsReportedAndPasses(t *testing.T) {
	needFreezing(t)
	text, passed := output(t, func() {
		stress.Run(t, specimen("ticket").New, stress.Only(stress.Reacquire), stress.ExpectFailure(stress.Suspend), impatient, untilFound)
	})
	assert.True(t, passed, text)
	assert.Contains(t, text, "violation (expected) of reacquire")
	assert.Contains(t, text, "PASS: "+t.Name()+"/suspend/reacquire")
}

func TestScenarioThatCannotRunFailsUnlessSkipsAreAllowed(t *testing.T) {
	text, passed := output(t, func() {
		newMutex := func() *sync.Mutex { return new(sync.Mutex) }
		stress.Run(t, newMutex, stress.Only(stress.Reentrancy))
		stress.Run(t, newMutex, stress.Only(stress.Reentrancy), stress.AllowSkips())
	})
	assert.False(t, passed)
	assert.Contains(t, text, "FAIL: "+t.Name()+"/reentrancy ")
	assert.Contains(t, text, "SKIP: "+t.Name()+"/reentrancy#01 ")
	assert.Contains(t, text, "not declared reentrant")
	assert.Contains(t, text, "stress.AllowSkips()")
}

func TestScenarioCutShortFailsOnlyIfThatViolationDoes(t *testing.T) {
	text, passed := output(t, func() {
		newLock, both := func() noLock { return noLock{} }, stress.Only(stress.Exclusion, stress.Signals)
		stress.Run(t, newLock, both, untilFound)
		stress.Run(t, newLock, both, untilFound, stress.ExpectFailure(stress.Exclusion))
		stress.Run(t, newLock, both, untilFound, stress.ExpectFailure(stress.Signals))
	})
	assert.False(t, passed)
	for _, line := range []string{"FAIL: %s/signals ", "SKIP: %s/signals#01 ", "FAIL: %s/signals#02 "} {
		assert.Contains(t, text, fmt.Sprintf(line, t.Name()))
	}
	assert.Contains(t, text, "Fix the exclusion violation")
	assert.NotContains(t, text, "AllowSkips")
}

const outsideTest = `package mylock

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/threadcritical/threadcritical/stress"
)

type Lock struct{ next, serving atomic.Int32 }

func (l *Lock) Lock() {
	for mine := l.next.Add(1) - 1; l.serving.Load() != mine; { // takes a ticket
		runtime.Gosched()
	}
}

func (l *Lock) Unlock() { l.serving.Add(1) }

func TestLock(t *testing.T) { stress.Run(t, func() *Lock { return new(Lock) }, stress.Only(stress.Reacquire)) }
`

func TestOutsideModuleReadsItsOwnLineAndCanReplayIt(t *testing.T) {
	needStepping(t)
	goTool := testenv.GoTool(t)
	t.Parallel()
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	require.NoError(t, err)
	const module = "github.com/threadcritical/threadcritical"
	dir := testenv.TempDir(t)
	for name, content := range map[string]string{
		"go.mod":       fmt.Sprintf("module mylock\ngo 1.26.0\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root),
		"go.sum":       string(sums),
		"lock_test.go": outsideTest,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	fails := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off", "PATH="+filepath.Dir(goTool)+string(os.PathListSeparator)+os.Getenv("PATH"))
		out, err := cmd.CombinedOutput()
		require.Error(t, err, "%s", out)
		return string(out)
	}

	const window = `lock_test.go:1[45] \(mylock.\(\*Lock\).Lock\)`
	text := fails(goTool, "test")
	assert.Regexp(t, "contender was frozen.* at .*"+window, text)
	assert.Contains(t, text, "// takes a ticket")
	assert.Regexp(t, "holder was stuck in Lock, at .*"+window, text)
	command := regexp.MustCompile(`Replay: (.*)`).FindStringSubmatch(text)
	require.NotNil(t, command, text)
	assert.Regexp(t, "contender was frozen.* at .*"+window, fails("sh", "-c", command[1]))
}
