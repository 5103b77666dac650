//go:build cgo && linux

package cabi_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

const (
	early     = "./testdata/early"
	earlyHost = "testdata/early_host.c"
	waited    = "blocked: true depth: 1 free tries: "
)

func TestInitialiserWaitsForAThreadStartedInAConstructor(t *testing.T) {
	for system, open := range map[string]func(*testing.T) *workshop{"linux": newWorkshop, "windows": newWindowsWorkshop} {
		t.Run(system+"/executable", func(t *testing.T) {
			w := open(t)
			assert.Contains(t, w.run(w.goBuild("early.exe", "exe", early)), waited+"0\n")
		})
		t.Run(system+"/c-archive", func(t *testing.T) {
			w := open(t)
			assert.Contains(t, w.run(w.compile("host.exe", earlyHost, w.goBuild("early.a", "c-archive", early))), waited+"0\n")
		})
		t.Run(system+"/c-shared", func(t *testing.T) {
			w, want := open(t), waited
			if system != "windows" { // There the thread cannot start before Go's does.
				want += "0\n"
			}
			assert.Contains(t, w.run(w.compile("host.exe", earlyHost, w.goBuild("early.dll", "c-shared", early))), want)
		})
	}
}

// Without an initialiser, the bridge cannot be initialised too late.
func TestTheLinkerAloneSetsUpTheBridge(t *testing.T) {
	w := newWorkshop(t)
	trace := w.run("env", "GODEBUG=inittrace=1", w.goBuild("early", "exe", early))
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

func TestHostSharesTheSectionWithAGoPlugin(t *testing.T) {
	const (
		host = "../../examples/plugin/host/host.c"
		want = "the plug-in registered at depth 2\nentry: built-in\nentry: go-plugin\nuses by C and Go: 40000\n"
	)
	w := newWorkshop(t)
	side := w.path("threadcritical.c")
	plugin := w.goBuild("plugin.so", "c-shared", "../../examples/plugin")

	assert.Equal(t, want, w.run(w.compile("host", host, side, "-ldl"), plugin))
	assert.Equal(t, want, w.run(w.compile("lean", host, side, "-ldl", "-s", "-no-pie", "-flto", "-fvisibility=hidden", "-Wl,--gc-sections"), plugin))

	w.edit("threadcritical_state.h", "#define THREADCRITICAL_VERSION ", "#define THREADCRITICAL_VERSION 9")
	output, err := w.try(w.compile("other", host, side, "-ldl"), plugin)
	assert.Error(t, err, "a host of another version is refused")
	assert.Regexp(t, `^threadcritical: this process already has a section of version 9\d+ .* which code of version \d+ .* cannot share`, output)
}

func TestLoadedLibrariesShareTheSectionAndNeverAllocate(t *testing.T) {
	w := newWorkshop(t)
	library := func(name string) string { return w.compile(name, "-shared", "-fPIC", w.path("threadcritical.c")) }
	output := w.run(w.compile("libraries", "testdata/libraries.c", "-ldl"), library("first.so"), library("second.so"))
	assert.Equal(t, "depth 1\nentered 0, allocations 0\nentered 1, allocations 0\n", output)
}

func TestForkedChildHoldsWhatItsThreadHeld(t *testing.T) {
	w := newWorkshop(t)
	assert.Equal(t, `forked by the holder: depth 1, entered 1
forked by another: depth 0, entered 0
with fork handlers: depth 0, entered 1
`, w.run(w.compile("fork", "testdata/fork.c", w.path("threadcritical.c"))))
}

func TestProgramsStartWhileCHoldsTheSection(t *testing.T) {
	program := need(t, "true")
	defer holdInC(t).Stop()
	assert.NoError(t, exec.CommandContext(t.Context(), program).Run())
}

func TestGuardLeavesWhenItsScopeEnds(t *testing.T) {
	w := newWorkshop(t)
	side := w.compile("side.o", "-c", "-std=c11", "-Wpedantic", w.path("threadcritical.c"))
	w.cc = need(t, "c++")
	assert.Equal(t, "1 2 0\n", w.run(w.compile("guard", "-std=c++11", "testdata/guard.cc", side)))
}
