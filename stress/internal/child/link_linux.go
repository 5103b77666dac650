package child

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
)

func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("stress", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "stress"), nil
}

// childAttributes keeps Ctrl-C from looking like a crash of the lock, and has the
// kernel kill the child even when its runtime is too stuck to see the parent go.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func threadID() int { return unix.Gettid() }

// wait sleeps while word is old, for at most limit. It may return early.
func (l *link) wait(_ int, word *atomic.Uint32, old uint32, limit time.Duration) {
	kernel.Shared.Wait(word, old, limit)
}

// wake wakes the thread that waits for word to change.
func (l *link) wake(_ int, word *atomic.Uint32) { kernel.Shared.Wake(word, 1) }
