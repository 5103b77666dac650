//go:build cgo && linux

package cabi_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/cside/csource"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// A workshop builds programs in a directory that has the C files, and runs them.
// Unless they are for Windows, they get the -race and -tags of this test binary.
type workshop struct {
	t       *testing.T
	dir     string
	cc      string
	cFlags  []string
	goFlags []string
	goEnv   []string
	runner  []string
	race    bool
}

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("no %s: %v", program, err)
	}
	return path
}

func newWorkshop(t *testing.T) *workshop {
	t.Helper()
	if testenv.Emulated() {
		t.Skip("the emulator has no compilers")
	}
	w := &workshop{t: t, dir: t.TempDir(), cc: need(t, "cc"), cFlags: []string{"-pthread"}}
	require.NoError(t, os.CopyFS(w.dir, csource.Files))
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-race" || setting.Key == "-tags" {
			w.goFlags = append(w.goFlags, setting.Key+"="+setting.Value)
		}
		w.race = w.race || setting.Key == "-race"
		if setting.Key == "-tags" && slices.Contains(strings.Split(setting.Value, ","), "pthread") {
			w.cFlags = append(w.cFlags, "-DTHREADCRITICAL_PTHREAD")
		}
	}
	return w
}

func newWindowsWorkshop(t *testing.T) *workshop {
	t.Helper()
	wine := os.Getenv("THREADCRITICAL_WINE")
	if wine == "" {
		t.Skip("THREADCRITICAL_WINE does not name a Wine that can run Go; scripts/matrix.sh sets it")
	}
	w := newWorkshop(t)
	if len(w.goFlags) > 0 {
		t.Skip("the run without -race and -tags builds these same programs")
	}
	w.cc, w.cFlags, w.runner = need(t, "x86_64-w64-mingw32-gcc"), nil, []string{wine}
	w.goEnv = []string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=1", "CC=" + w.cc}
	return w
}

func (w *workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workshop) build(env []string, line ...string) {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), line[0], line[1:]...)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s\n%s", line, output)
}

// compile runs the C compiler, and returns the path of its output.
func (w *workshop) compile(output string, args ...string) string {
	w.t.Helper()
	common := []string{w.cc, "-O2", "-Wall", "-Wextra", "-Werror", "-I" + w.dir, "-o", w.path(output)}
	w.build(nil, slices.Concat(common, w.cFlags, args)...)
	return w.path(output)
}

// goBuild builds a Go package, and returns the path of its output.
func (w *workshop) goBuild(output, mode, pkg string) string {
	w.t.Helper()
	common := []string{testenv.GoTool(w.t), "build", "-buildvcs=false", "-buildmode=" + mode, "-o", w.path(output)}
	// Go's race detector cannot shadow data at the high addresses where such code is usually put.
	if w.race && mode == "c-shared" {
		common = append(common, "-ldflags=-extldflags=-Wl,-Ttext-segment=0x10000000")
	} else if w.race && mode == "c-archive" {
		w.cFlags = append(w.cFlags, "-no-pie")
	}
	w.build(w.goEnv, slices.Concat(common, w.goFlags, []string{pkg})...)
	return w.path(output)
}

// edit replaces text in one of the C files.
func (w *workshop) edit(name, from, to string) {
	w.t.Helper()
	text, err := os.ReadFile(w.path(name))
	require.NoError(w.t, err)
	require.Contains(w.t, string(text), from)
	require.NoError(w.t, os.WriteFile(w.path(name), bytes.ReplaceAll(text, []byte(from), []byte(to)), 0o600))
}

// try runs a program, and returns all that it printed.
func (w *workshop) try(line ...string) (string, error) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), testenv.Patience)
	defer cancel()
	// A file, because Wine's server would keep a pipe open.
	log, err := os.Create(w.path("output"))
	require.NoError(w.t, err)
	line = slices.Concat(w.runner, line)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, log, log
	runErr := cmd.Run()
	require.NoError(w.t, log.Close())
	output, err := os.ReadFile(log.Name())
	require.NoError(w.t, err)
	return string(output), runErr
}

// run is try for a program that must succeed.
func (w *workshop) run(line ...string) string {
	w.t.Helper()
	output, err := w.try(line...)
	require.NoError(w.t, err, output)
	return output
}
