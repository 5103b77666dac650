//go:build unix && !linux

package child

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

func anonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "stress")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// childAttributes keeps Ctrl-C from looking like a crash of the lock.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// threadID returns 0: no thread is singled out on these systems.
func threadID() int { return 0 }

// wait polls, since these systems have no common way to wait on shared memory.
func (l *link) wait(_ int, word *atomic.Uint32, old uint32, limit time.Duration) {
	if word.Load() == old {
		time.Sleep(min(limit, 200*time.Microsecond))
	}
}

func (l *link) wake(int, *atomic.Uint32) {}
