//go:build openbsd || solaris || aix || (linux && pthread)

package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Go's threads are pthreads here too (on Linux, once cgo is in use), so these
// systems sleep as macOS does.

func osSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) { sleepOnSlot(s, seen, limit) }

func osWake(s *lockstate.Sleep) { wakeSlot(s) }
