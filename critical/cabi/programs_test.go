//go:build cgo && linux

package cabi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/cside/csource"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

const (
	early     = "./testdata/early"
	earlyHost = "testdata/early_host.c"
	waited    = "blocked: true depth: 1 free tries: "
)

func TestInitialiserWaitsForAThreadStartedInAConstructor(t *testing.T) {
	for system, open := range systems {
		t.Run(system+"/executable", func(t *testing.T) {
			b := open(t)
			assert.Contains(t, b.run(b.goBuild("early.exe", "exe", early)), waited+"0\n")
		})
		t.Run(system+"/c-archive", func(t *testing.T) {
			b := open(t)
			assert.Contains(t, b.run(b.compile("host.exe", earlyHost, b.goBuild("early.a", "c-archive", early))), waited+"0\n")
		})
		t.Run(system+"/c-shared", func(t *testing.T) {
			b, want := open(t), waited
			if system != "windows" { // There the thread cannot start before Go's does.
				want += "0\n"
			}
			assert.Contains(t, b.run(b.compile("host.exe", earlyHost, b.goBuild("early.dll", "c-shared", early))), want)
		})
	}
}

// Without an initialiser, the bridge cannot be initialised too late.
func TestTheLinkerAloneSetsUpTheBridge(t *testing.T) {
	b := newBuilder(t)
	trace := b.run("env", "GODEBUG=inittrace=1", b.goBuild("early", "exe", early))
	assert.Contains(t, trace, "/early/first @")
	assert.NotContains(t, trace, "/cbridge @")
}

func TestProgramWithoutThisPackageStaysPureGo(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), testenv.GoTool(t), "list", "-deps", "-tags=", "..").CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Contains(t, string(output), "/internal/wait/lockstate\n")
	assert.NotContains(t, string(output), "runtime/cgo")
	assert.NotContains(t, string(output), "/critical/cabi/internal/cbridge")
}

func TestForkedChildHoldsWhatItsThreadHeld(t *testing.T) {
	b := newBuilder(t)
	assert.Equal(t, `forked by the holder: depth 1, entered 1
forked by another: depth 0, entered 0
with fork handlers: depth 0, entered 1
`, b.run(b.compile("fork", "testdata/fork.c", b.cSide())))
}

func TestProgramsStartWhileCHoldsTheSection(t *testing.T) {
	program := need(t, "true")
	defer holdInC(t).Stop()
	assert.NoError(t, exec.CommandContext(t.Context(), program).Run())
}

func TestGuardLeavesWhenItsScopeEnds(t *testing.T) {
	b := newGlibcBuilder(t)
	side := b.compile("side.o", "-c", "-std=c11", "-Wpedantic", b.cSide())
	b.cc = need(t, "c++")
	assert.Equal(t, "1 2 0\n", b.run(b.compile("guard", "-std=c++11", "testdata/guard.cc", side)))
}

func TestCWaiterNoticesAReleaseThatMissedItsRequest(t *testing.T) {
	b := newBuilder(t)
	assert.Equal(t, "noticed the release\n", b.run(b.compile("late", "-I", filepath.Dir(b.cSide()), "testdata/late_release.c")))
}

func TestFutexCallSuitsA32BitKernel(t *testing.T) {
	b := newCrossBuilder(t, "i686-linux-gnu-gcc")
	program := b.compile("futex32", "-static", "-Wl,--wrap=syscall,--wrap=uname", "testdata/futex32.c", b.cSide())
	for release, call := range map[string]string{
		"4.19.0-27-686": "old", "5.0.21": "old", "unknown": "old", "5": "old",
		"5.1": "time64", "5.10.0": "time64", "6.0.0-rc1": "time64", "10.0": "time64",
	} {
		output, _ := b.try(program, release, call)
		assert.Equal(t, "timed out and woke\n", output, release)
	}
}

func TestThreadSanitizerSeesTheSection(t *testing.T) {
	for name, flag := range map[string]string{"instrumented": "-fsanitize=thread", "not instrumented": "-fno-sanitize=thread"} {
		t.Run(name, func(t *testing.T) {
			b := newGlibcBuilder(t)
			program := b.compile("tsan", "-fsanitize=thread", "testdata/tsan.c", b.compile("side.o", "-c", flag, b.cSide()))
			// Older sanitizers cannot start under the address randomisation of newer kernels.
			b.runner = []string{need(t, "setarch"), "-R"}
			assert.Equal(t, "count 80\n", b.run(program))

			output, err := b.try(program, "unguarded")
			assert.Error(t, err)
			assert.Contains(t, output, "ThreadSanitizer: data race")
		})
	}
}

func TestCMakeProjectFromTheManualBuilds(t *testing.T) {
	b, cmake := newBuilder(t), need(t, "cmake")
	manual, err := os.ReadFile("../../docs/early-init.md")
	require.NoError(t, err)
	for name, language := range map[string]string{"CMakeLists.txt": "cmake", "main.c": "c"} {
		block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(manual)
		require.NotNil(t, block, language)
		require.NoError(t, os.WriteFile(b.path(name), block[1], 0o600))
	}
	require.NoError(t, os.CopyFS(b.path("threadcritical"), csource.Files))
	b.build(nil, cmake, "-S", b.dir, "-B", b.path("build"))
	b.build(nil, cmake, "--build", b.path("build"))
	assert.Equal(t, "depth 1\n", b.run(b.path("build/app")))
}
