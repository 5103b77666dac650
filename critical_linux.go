//go:build !pthread

package threadcritical

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// osSleep sleeps on the generation as a futex word. The kernel compares it and
// queues the thread in one step, so no wake falls between the two.
func osSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) {
	kernel.Private.Wait(&s.Generation, seen, limit)
}

// osWake wakes one sleeper. No thread can be frozen while it holds a kernel lock.
func osWake(s *lockstate.Sleep) {
	kernel.Private.Wake(&s.Generation, 1)
	// Linux often queues the woken thread behind its waker, for a time slice of
	// about 3 ms if the waker goes on to retake the lock.
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // It cannot fail.
}
