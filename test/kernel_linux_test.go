package test

import (
	"runtime"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/proptest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// The signals go on until the wait ends, so one that began afresh after each would never end.
func TestSignalsNeitherShortenNorProlongATimedWait(t *testing.T) {
	locktest.EachFutile(t, func(t *testing.T, futile locktest.Futile) {
		wait := futile.New(t)
		locktest.RequireRunsOut(t, func(d time.Duration) bool {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			thread, over := unix.Gettid(), make(chan struct{})
			signals := testenv.Go(func() {
				for !locktest.Ended(over) {
					assert.NoError(t, unix.Tgkill(unix.Getpid(), thread, unix.SIGURG))
					time.Sleep(100 * time.Microsecond)
				}
			})
			defer func() {
				close(over)
				<-signals
			}()
			return wait(d)
		}, 20*time.Millisecond)
	})
}

func TestLocksWorkInASandboxThatKillsForNewerSystemCalls(t *testing.T) {
	if testenv.Emulated() {
		t.Skip("the emulator has no seccomp")
	}
	if !testenv.Isolate(t, testenv.PromptExit) {
		return
	}
	forbid(t, unix.SYS_MEMBARRIER, unix.SYS_FUTEX_WAITV, unix.SYS_FUTEX_WAKE, unix.SYS_FUTEX_WAIT, unix.SYS_FUTEX_REQUEUE)
	for _, subject := range proptest.Subjects() {
		subject.Check(t, proptest.FromSeed(1))
	}
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		locktest.RequireWaitsForUnlock(t, l, func() bool { return l.TryLockFor(time.Hour) })
	})
}

// forbid has the kernel kill this process if it makes any of calls.
func forbid(t *testing.T, calls ...uint32) {
	t.Helper()
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // Loads the call's number.
	for _, call := range calls {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_KILL_PROCESS})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	unsynced, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		t.Skipf("no seccomp: %v", errno)
	}
	require.Zero(t, unsynced, "a thread did not take the filter")
}
