package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

const module = "github.com/threadcritical/threadcritical"

// The tools work for this machine, without cgo, whatever this test was built for.
var (
	forThisMachine = []string{"GOOS=", "GOARCH=", "GOFLAGS=", "CGO_ENABLED=0"}
	forAMD64       = []string{"GOOS=linux", "GOARCH=amd64"}
)

// execute runs a program to its end, and returns all that it printed.
func execute(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = slices.Concat(os.Environ(), forThisMachine, env)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func goCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	output, err := execute(t, env, testenv.GoTool(t), args...)
	require.NoError(t, err, output)
	return output
}

func TestVetFlagsCopiesOfEveryPrimitive(t *testing.T) {
	output, err := execute(t, nil, testenv.GoTool(t), "vet", "-copylocks", "./testdata/copies")
	require.Error(t, err, output)
	for _, name := range []string{"Mutex", "RWMutex", "Cond", "Section", "Auto", "Manual"} {
		assert.Contains(t, output, name+" passes lock by value")
	}
}

func TestLockAndUnlockInlineOnAMD64(t *testing.T) {
	decisions := goCommand(t, forAMD64, "build", "-gcflags=-m=2", "..")
	for _, method := range []string{"(*Mutex).Lock", "(*Mutex).Unlock", "(*RWMutex).Lock", "(*RWMutex).Unlock", "(*RWMutex).RLock", "(*RWMutex).RUnlock"} {
		decision := regexp.MustCompile(`can(not)? inline ` + regexp.QuoteMeta(method) + `\b.{0,70}`).FindString(decisions)
		assert.Contains(t, decision, "can inline")
	}
}

// Go's memory model says nothing of Unlock's plain store and load, so this pins what the compiler makes of them.
func TestUnlockIsAPlainStoreAndThenALoadOnAMD64(t *testing.T) {
	const (
		checkHeld  = `CMPL \(\w+\), \$1; `
		release    = `MOVL (\$0|X15), \(\w+\); ` // X15 is always zero.
		loadWanted = `CMPL 4\(\w+\), \$0; `
	)
	t.Run("on its own", func(t *testing.T) {
		for _, method := range []string{".(*Mutex).Unlock", ".(*RWMutex).Unlock"} {
			assert.Regexp(t, `^`+checkHeld+release+loadWanted+`CALL \S+unlockSlow`, memoryAccesses(t, "..", module+method))
		}
	})
	t.Run("inlined after a guarded store", func(t *testing.T) {
		assert.Regexp(t, `^CMPXCHGL \w+, \(\w+\); CALL \S+lockSlow\(SB\); MOVQ \$12345, 16\(\w+\); `+checkHeld+release+loadWanted+`CALL \S+unlockSlow`,
			memoryAccesses(t, "./testdata/fastpath", module+"/test/testdata/fastpath.Store"))
	})
}

// memoryAccesses lists the calls of a function, and its accesses to memory other than its stack.
func memoryAccesses(t *testing.T, pkg, function string) string {
	t.Helper()
	_, listing, found := strings.Cut("\n"+goCommand(t, forAMD64, "build", "-gcflags=-S", pkg), "\n"+function+" STEXT")
	require.True(t, found, "no code for %s", function)
	listing, _, _ = strings.Cut(listing, " STEXT")
	touchesMemory := regexp.MustCompile(`^CALL|\((AX|BX|CX|DX|SI|DI|R[89]|R1[0-35])\)`)
	var accesses strings.Builder
	for _, line := range regexp.MustCompile(`(?m)^\t0x\w+ \d+ \(.*?\)\t(\w+)\t(.*)$`).FindAllStringSubmatch(listing, -1) {
		if instruction := line[1] + " " + line[2]; touchesMemory.MatchString(instruction) && line[1] != "TESTB" { // That is a nil check.
			accesses.WriteString(instruction + "; ")
		}
	}
	return accesses.String()
}

func TestImportingTurnsNoCgoOn(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		withCgo := goCommand(t, []string{"GOOS=" + system, "GOARCH=amd64", "CGO_ENABLED=1"},
			"list", "-deps", "-f", "{{if .CgoFiles}}{{.ImportPath}}{{end}}", "..", "../critical", "../event", "../futex")
		assert.Empty(t, withCgo, system)
	}
}

func TestProgramThatImportsTheLocks(t *testing.T) {
	program := filepath.Join(testenv.TempDir(t), "program.exe")
	goCommand(t, nil, "build", "-buildvcs=false", "-o", program, "./testdata/program")
	run := func(t *testing.T, env []string, args ...string) (output string, err error) {
		t.Helper()
		testenv.Finishes(t, "the program", func() { output, err = execute(t, env, program, args...) })
		return output, err
	}

	t.Run("runs no init and starts no goroutine", func(t *testing.T) {
		output, err := run(t, []string{"GODEBUG=inittrace=1"})
		require.NoError(t, err, output)
		assert.Contains(t, output, "init runtime @")
		assert.NotContains(t, output, "init "+module)
		assert.Contains(t, output, "goroutines: 1\n")
	})
	// Go's check is silent while any timer, goroutine or thread is busy, so it also shows that none is.
	for _, c := range [][]string{
		{"Mutex", "deadlock"}, {"Mutex", "deadlock with a context"}, {"Mutex", "wait for ever after contention"},
		{"Section", "deadlock"}, {"Section", "deadlock with a context"}, {"Section", "wait for ever after contention"},
		{"Global", "wait for ever after contention"},
	} {
		t.Run("is told that all goroutines are asleep: "+strings.Join(c, " "), func(t *testing.T) {
			output, err := run(t, nil, c...)
			require.Error(t, err)
			assert.Contains(t, output, "all goroutines are asleep")
		})
	}
	for _, kind := range locktest.Kinds() {
		t.Run("gets no false verdict on a long hold: "+kind.Name, func(t *testing.T) {
			output, err := run(t, nil, kind.Name, "long hold")
			require.NoError(t, err, output)
		})
	}
}

func TestDeadlockExampleExplainsItsHang(t *testing.T) {
	output := goCommand(t, nil, "run", "../examples/deadlock")
	assert.Contains(t, output, "deadlock of 2 goroutines")
	assert.Equal(t, 2, strings.Count(output, ".transfer("))

	output, err := execute(t, nil, testenv.GoTool(t), "run", "-tags=lockcheck", "../examples/deadlock")
	require.Error(t, err)
	assert.Contains(t, output, "lock order cycle of 2 locks")
}
