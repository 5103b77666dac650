//go:build !cgo

package kernel_test

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// restartWithoutOldFutex runs this process again as on a kernel without CONFIG_COMPAT_32BIT_TIME.
func restartWithoutOldFutex(t *testing.T) {
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // The number of the call.
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FUTEX, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skipf("no seccomp filter: %v", errno)
	}
	require.NoError(t, unix.Exec(os.Args[0], os.Args, os.Environ()))
}

func TestKernelWithOnly64BitTime(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	if _, _, errno := unix.Syscall(unix.SYS_FUTEX, 1, 0, 0); errno != unix.ENOSYS {
		restartWithoutOldFutex(t)
	}
	var word atomic.Uint32
	assert.False(t, kernel.Private.Wait(&word, 0, 5*time.Millisecond))
	TestScopesDoNotMeet(t)
}
