//go:build cgo && linux

package cabi_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	sharing = "testdata/sharing.c"
	// Each is a line of what sharing.c and program_first.c print.
	heldThroughBoth = "depth 1, other thread entered 0\n"
	freeThroughBoth = "depth 0, other thread entered 1\n"
)

// leanFlags have the toolchain drop all that it believes to be unused.
var leanFlags = []string{"-s", "-flto", "-fdata-sections", "-Wl,--gc-sections"}

func TestCopiesShareOneSection(t *testing.T) {
	for format, open := range map[string]func(*testing.T) *builder{"ELF": newBuilder, "PE": newWindowsBuilder, "Mach-O": newMachOBuilder} {
		t.Run(format, func(t *testing.T) {
			b := open(t)
			program, first := b.compile("sharing.exe", sharing), b.library("first.dll")
			second := b.library("second.dll", leanFlags...)

			t.Run("after the first library is closed", func(t *testing.T) {
				assert.Equal(t, heldThroughBoth+freeThroughBoth, b.in(t).run(program, "unload-first", first, second))
				assert.Equal(t, heldThroughBoth+freeThroughBoth, b.in(t).run(program, "unload-first", second, first))
			})
			t.Run("and a library that no other uses can be unloaded", func(t *testing.T) {
				if b.musl {
					t.Skip("musl unloads nothing")
				}
				assert.Equal(t, "alone 1, second 1\n", b.in(t).run(program, "unload-unshared", first, second))
			})
			t.Run("when threads load and unload them at once", func(t *testing.T) {
				library, err := os.ReadFile(first)
				require.NoError(t, err)
				line := []string{program, "race"}
				for i := range 6 {
					path := b.path(fmt.Sprint("copy", i, ".dll"))
					require.NoError(t, os.WriteFile(path, library, 0o600))
					line = append(line, path)
				}
				assert.Equal(t, "lost 0\n", b.in(t).run(line...))
			})
			t.Run("when the first library is constructed last", func(t *testing.T) {
				b := b.in(t)
				dependency := b.library("dependency.dll", "testdata/dependency.c")
				dependent := b.library("dependent.dll", "-DDEPENDENT", "testdata/dependency.c", dependency)
				linked := b.compile("linked.exe", sharing, "-Wl,--no-as-needed", dependent)
				for _, program := range []string{program, linked} {
					assert.Equal(t, "dependency ready 1\n"+heldThroughBoth+freeThroughBoth, b.run(program, "unload-first", dependent, dependency), program)
				}
			})
			t.Run("with the program", func(t *testing.T) {
				b := b.in(t)
				host := b.compile("host.exe", append([]string{"testdata/program_first.c", b.cSide()}, leanFlags...)...)
				assert.Equal(t, heldThroughBoth, b.run(host, first))
			})
			t.Run("unless their versions differ", func(t *testing.T) {
				b := b.in(t)
				b.edit("threadcritical_state.h", "#define THREADCRITICAL_VERSION ", "#define THREADCRITICAL_VERSION 9")
				output, err := b.try(program, "unload-first", b.library("other.dll"), second)
				assert.Error(t, err)
				assert.Regexp(t, `^threadcritical: this process already has a section of version 9\d+ .* which code of version \d+ .* cannot share`, output)
			})
		})
	}
}

func TestCopyWithoutAStatusIsSharedAndKeptLoaded(t *testing.T) {
	b := newBuilder(t)
	second := b.library("second.so")
	b.edit("threadcritical_elf.h", "QUOTED_VALUE(NOTE_WITH_STATUS)", "QUOTED_VALUE(NOTE_WITHOUT_STATUS)")
	b.edit("threadcritical_share.h", "&own_status}", "(void *)1}")
	assert.Equal(t, heldThroughBoth+freeThroughBoth, b.run(b.compile("sharing", sharing), "unload-first", b.library("first.so"), second))
}

func TestGoSharesTheSectionAsLibraryAndAsProgram(t *testing.T) {
	for system, open := range systems {
		t.Run(system, func(t *testing.T) {
			b := open(t)
			program := b.goBuild("gohost.exe", "exe", "./testdata/gohost")
			assert.Equal(t, "depth 1\n", b.run(program, b.library("c.dll")), "a Go program and a C library")

			plugin := b.goBuild("plugin.dll", "c-shared", "../../examples/plugin")
			assert.Equal(t, "the plug-in registered at depth 2\nentry: built-in\nentry: go-plugin\nuses by C and Go: 40000\n",
				b.run(b.compile("host.exe", "../../examples/plugin/host/host.c", b.cSide(), "-fvisibility=hidden"), plugin), "a C program and a Go library")
			if !b.race { // A process has room for one race detector.
				assert.Equal(t, "depth 1\n", b.run(program, plugin), "a Go program and a Go library")
			}
		})
	}
}

func TestLoadedLibrariesNeverAllocate(t *testing.T) {
	b := newGlibcBuilder(t)
	output := b.run(b.compile("allocations", "testdata/allocations.c"), b.library("first.so"), b.library("second.so"))
	assert.Equal(t, "entered 0, allocations 0\nentered 1, allocations 0\n", output)
}

func TestUnloadedDLLClosesItsEvent(t *testing.T) {
	b := newWindowsBuilder(t)
	assert.Equal(t, "open 1, then 0\n", b.run(b.compile("event.exe", "testdata/event.c"), b.library("event.dll", "-DLIBRARY", "testdata/event.c")))
}
