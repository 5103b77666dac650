package child

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWait = 0
	futexWake = 1
)

func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("board", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "board"), nil
}

// childAttributes keeps Ctrl-C from looking like a crash of the lock, and has the
// kernel kill the child even when its runtime is too stuck to see the parent go.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func threadID() int { return unix.Gettid() }

// wait sleeps while word is old, for at most limit. It may return early.
func (l *link) wait(_ int, word *atomic.Uint32, old uint32, limit time.Duration) {
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(old), uintptr(unsafe.Pointer(&timeout)), 0, 0)
}

// ring wakes the thread that waits for word to change.
func (l *link) ring(_ int, word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1)
}
