//go:build cgo && linux

package cabi_test

import (
	"bytes"
	"cmp"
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

// A builder builds programs in a directory that has the C files, and runs them.
// They get the C compiler, -race and -tags of this test binary.
type builder struct {
	t       *testing.T
	dir     string
	cc      string
	cFlags  []string
	goFlags []string
	goEnv   []string
	runner  []string
	race    bool
	musl    bool
}

// systems are those that Go programs are built for.
var systems = map[string]func(*testing.T) *builder{"linux": newBuilder, "windows": newWindowsBuilder}

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("no %s: %v", program, err)
	}
	return path
}

func newBuilder(t *testing.T) *builder {
	t.Helper()
	if testenv.Emulated() {
		t.Skip("the emulator has no compilers")
	}
	b := &builder{t: t, dir: t.TempDir(), cc: need(t, cmp.Or(os.Getenv("CC"), "cc")), cFlags: []string{"-pthread"}}
	b.musl = strings.Contains(filepath.Base(b.cc), "musl")
	require.NoError(t, os.CopyFS(b.dir, csource.Files))
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-race" || setting.Key == "-tags" {
			b.goFlags = append(b.goFlags, setting.Key+"="+setting.Value)
		}
		b.race = b.race || setting.Key == "-race"
		if setting.Key == "-tags" && slices.Contains(strings.Split(setting.Value, ","), "pthread") {
			b.cFlags = append(b.cFlags, "-DTHREADCRITICAL_PTHREAD")
		}
	}
	return b
}

func newGlibcBuilder(t *testing.T) *builder {
	t.Helper()
	b := newBuilder(t)
	if b.musl {
		t.Skip("this needs glibc")
	}
	return b
}

// newMachOBuilder builds Linux programs whose copies of the C side find each other as they do on macOS.
func newMachOBuilder(t *testing.T) *builder {
	t.Helper()
	b := newGlibcBuilder(t)
	b.edit("threadcritical_share.h", "defined(__APPLE__)", "1")
	b.edit("threadcritical_macho.h", `section("__DATA,`, `section("`)
	b.cFlags = append(b.cFlags, "-Itestdata/dyld")
	return b
}

// newCrossBuilder builds with a compiler for another system.
func newCrossBuilder(t *testing.T, cc string) *builder {
	t.Helper()
	b := newBuilder(t)
	if len(b.goFlags) > 0 || b.musl {
		t.Skip("the run without -race, -tags or musl builds these same programs")
	}
	b.cc = need(t, cc)
	return b
}

func newWindowsBuilder(t *testing.T) *builder {
	t.Helper()
	wine := os.Getenv("THREADCRITICAL_WINE")
	if wine == "" {
		t.Skip("THREADCRITICAL_WINE does not name a Wine that can run Go; scripts/matrix.sh sets it")
	}
	b := newCrossBuilder(t, "x86_64-w64-mingw32-gcc")
	b.cFlags, b.runner = append(b.cFlags, "-static", "-Itestdata/windows"), []string{wine}
	b.goEnv = []string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=1", "CC=" + b.cc}
	return b
}

func (b *builder) path(name string) string { return filepath.Join(b.dir, name) }

func (b *builder) cSide() string { return b.path("threadcritical.c") }

// in returns b for use in a subtest.
func (b *builder) in(t *testing.T) *builder {
	inner := *b
	inner.t = t
	return &inner
}

func (b *builder) build(env []string, line ...string) {
	b.t.Helper()
	cmd := exec.CommandContext(b.t.Context(), line[0], line[1:]...)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(b.t, err, "%s\n%s", line, output)
}

// compile runs the C compiler, and returns the path of its output.
func (b *builder) compile(output string, args ...string) string {
	b.t.Helper()
	common := []string{b.cc, "-O2", "-Wall", "-Wextra", "-Werror", "-I" + b.dir, "-o", b.path(output)}
	b.build(nil, slices.Concat(common, b.cFlags, args)...)
	return b.path(output)
}

// library builds a shared library with a copy of the C side, and returns its path.
func (b *builder) library(output string, args ...string) string {
	b.t.Helper()
	return b.compile(output, append([]string{"-shared", "-fPIC", b.cSide()}, args...)...)
}

// goBuild builds a Go package, and returns the path of its output.
func (b *builder) goBuild(output, mode, pkg string) string {
	b.t.Helper()
	if b.musl && mode != "exe" {
		b.t.Skip("Go's runtime cannot start as a library on musl")
	}
	common := []string{testenv.GoTool(b.t), "build", "-buildvcs=false", "-buildmode=" + mode, "-o", b.path(output)}
	// Go's race detector cannot shadow data at the high addresses where such code is usually put.
	if b.race && mode == "c-shared" {
		common = append(common, "-ldflags=-extldflags=-Wl,-Ttext-segment=0x10000000")
	} else if b.race && mode == "c-archive" {
		b.cFlags = append(b.cFlags, "-no-pie")
	}
	b.build(b.goEnv, slices.Concat(common, b.goFlags, []string{pkg})...)
	return b.path(output)
}

// edit replaces text in one of the C files.
func (b *builder) edit(name, from, to string) {
	b.t.Helper()
	text, err := os.ReadFile(b.path(name))
	require.NoError(b.t, err)
	require.Contains(b.t, string(text), from)
	require.NoError(b.t, os.WriteFile(b.path(name), bytes.ReplaceAll(text, []byte(from), []byte(to)), 0o600))
}

// try runs a program, and returns all that it printed.
func (b *builder) try(line ...string) (string, error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), testenv.Patience)
	defer cancel()
	// A file, because Wine's server would keep a pipe open.
	log, err := os.Create(b.path("output"))
	require.NoError(b.t, err)
	line = slices.Concat(b.runner, line)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, log, log
	runErr := cmd.Run()
	require.NoError(b.t, log.Close())
	output, err := os.ReadFile(log.Name())
	require.NoError(b.t, err)
	// Wine adds this when any program exits while one of its threads is starting.
	printed, _, _ := strings.Cut(string(output), "wine client error:")
	return strings.ReplaceAll(printed, "\r\n", "\n"), runErr
}

// run is try for a program that must succeed.
func (b *builder) run(line ...string) string {
	b.t.Helper()
	output, err := b.try(line...)
	require.NoError(b.t, err, output)
	return output
}
