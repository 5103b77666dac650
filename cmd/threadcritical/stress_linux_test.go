package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// forbidPtrace makes ptrace fail in this process and its children, as a container's profile may.
func forbidPtrace(t *testing.T) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PTRACE, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // The two calls must come from one thread.
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, errno)
}

func TestWithoutPtraceItRunsWhatItCanAndSaysSo(t *testing.T) {
	if testenv.InChild(t) && !testenv.Emulated() {
		forbidPtrace(t)
	}
	out, code := stressOutput(t, "-locks mutex -duration 200ms")
	assert.Equal(t, exitUnchecked, code, out)
	assert.Regexp(t, `exclusion +ok\n`, out)
	assert.Regexp(t, `wake +skipped\n`, out)
	assert.Regexp(t, "skipped: (ptrace is not available|freezing a thread is not supported)", out)
}

// status returns the status files of a process's threads, joined. It is "" once the process is gone.
func status(pid string) (all string) {
	files, _ := filepath.Glob("/proc/" + pid + "/task/*/status")
	for _, file := range files {
		content, _ := os.ReadFile(file)
		all += string(content)
	}
	return all
}

func TestNoChildOutlivesTheCommand(t *testing.T) {
	for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGKILL} {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			needFreezing(t)
			cmd := stressCommand(t, "-locks mutex -scenarios release -duration 1h")
			require.NoError(t, cmd.Start())
			var child string
			testenv.Eventually(t, "a child with a traced thread", func() bool {
				processes, _ := filepath.Glob("/proc/[0-9]*/status")
				for _, file := range processes {
					if content, _ := os.ReadFile(file); strings.Contains(string(content), fmt.Sprintf("\nPPid:\t%d\n", cmd.Process.Pid)) {
						child = filepath.Base(filepath.Dir(file))
					}
				}
				return child != "" && regexp.MustCompile(`TracerPid:\t[1-9]`).MatchString(status(child))
			})

			require.NoError(t, cmd.Process.Signal(signal))
			require.Error(t, cmd.Wait())
			if signal == unix.SIGINT {
				assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
			}
			testenv.Eventually(t, "the end of the child", func() bool { return !regexp.MustCompile(`State:\t[^ZX]`).MatchString(status(child)) })
		})
	}
}
