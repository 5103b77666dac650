// Package testenv holds what the tests of several packages need: child
// processes, skips for missing facilities, and waits that cannot hang.
package testenv

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	// emulatorVariable names the program, such as qemu-aarch64, that runs this binary.
	emulatorVariable = "THREADCRITICAL_EXEC"
	// childVariable names the test that a child was started for.
	childVariable = "THREADCRITICAL_TEST_CHILD"
)

// PromptExit, in a child's environment, spares it the second that the race detector waits before it exits.
const PromptExit = "GORACE=atexit_sleep_ms=0"

// Emulated reports whether this binary runs under a user-mode emulator, which has no ptrace.
func Emulated() bool { return os.Getenv(emulatorVariable) != "" }

// NeedSubprocess skips the test on a system that cannot start a process.
func NeedSubprocess(tb testing.TB) {
	tb.Helper()
	if runtime.GOARCH == "wasm" || runtime.GOOS == "ios" {
		tb.Skipf("%s cannot start a process", runtime.GOOS)
	}
}

// GoTool returns the path of the go command, and skips the test if there is none.
// Building is slow, so it also skips under -short.
func GoTool(tb testing.TB) string {
	tb.Helper()
	NeedSubprocess(tb)
	if testing.Short() {
		tb.Skip("it builds a program")
	}
	path, err := exec.LookPath("go")
	if err != nil {
		tb.Skipf("no go command: %v", err)
	}
	return path
}

// TempDir is like tb.TempDir, whose clean-up fails under Wine 8: that lacks the
// call behind os.RemoveAll, but not the one behind os.Remove.
func TempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "threadcritical")
	if err != nil {
		tb.Fatalf("making a directory: %v", err)
	}
	tb.Cleanup(func() {
		if err := removeTree(dir); err != nil {
			tb.Errorf("removing a directory: %v", err)
		}
	})
	return dir
}

func removeTree(dir string) error {
	var paths []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	for _, path := range slices.Backward(paths) {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// Command returns a command that starts this test binary again with args,
// through the emulator if there is one. The process is killed when the test ends.
func Command(tb testing.TB, args ...string) *exec.Cmd {
	tb.Helper()
	NeedSubprocess(tb)
	self, err := os.Executable()
	if err != nil {
		tb.Fatalf("finding the test binary: %v", err)
	}
	line := append(append(strings.Fields(os.Getenv(emulatorVariable)), self), args...)
	cmd := exec.CommandContext(tb.Context(), line[0], line[1:]...)
	cmd.Env = os.Environ()
	return cmd
}

// Child returns a command that runs the calling test, and no other, in a new
// process, where [InChild] is true. Each of env has the form "NAME=value".
func Child(tb testing.TB, env ...string) *exec.Cmd {
	tb.Helper()
	levels := strings.Split(tb.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	cmd := Command(tb, "-test.v", "-test.run="+strings.Join(levels, "/"), "-test.timeout="+(2*Patience).String())
	cmd.Env = append(append(cmd.Env, childVariable+"="+tb.Name()), env...)
	return cmd
}

// InChild reports whether [Child] started this process for the calling test.
func InChild(tb testing.TB) bool { return os.Getenv(childVariable) == tb.Name() }

// Isolate gives the calling test a process of its own. In that process it
// returns true. In the parent it waits, takes over the verdict and returns false.
//
//	if !testenv.Isolate(t) {
//		return
//	}
func Isolate(tb testing.TB, env ...string) bool {
	tb.Helper()
	if InChild(tb) {
		return true
	}
	output, err := Child(tb, env...).CombinedOutput()
	switch text := string(output); {
	case err != nil:
		tb.Fatalf("child: %v\n%s", err, text)
	case strings.Contains(text, "--- SKIP: "+tb.Name()+" "):
		tb.Skipf("child skipped:\n%s", text)
	case !strings.Contains(text, "--- PASS: "+tb.Name()+" "):
		tb.Fatalf("the child did not run the test:\n%s", text)
	}
	return false
}
