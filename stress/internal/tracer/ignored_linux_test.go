//go:build amd64 || 386

package tracer_test

import (
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

// ignoreDebugRegisters makes a write to one succeed and do nothing in this process, as it does on gVisor.
func ignoreDebugRegisters(t *testing.T) {
	const firstArgument = 16 // offsetof(struct seccomp_data, args)
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PTRACE, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: firstArgument},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.PTRACE_POKEUSR, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // The two calls must come from one thread.
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, errno)
}

func TestHarnessAnswersWhereDebugRegistersAreIgnored(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	ignoreDebugRegisters(t)
	report, err := stress.Check(t.Context(), "mutex", func() *sync.Mutex { return new(sync.Mutex) }, stress.Only(stress.Release))
	require.NoError(t, err)
	result, _ := report.Result(stress.Release)
	assert.Equal(t, stress.Skipped, result.Verdict)
	assert.Contains(t, result.Note, "ignores debug registers")
}
