package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// osSleep sleeps on a pthread mutex and condition variable, reached in libSystem
// without cgo. The public futex call of macOS is newer than the oldest release
// that Go supports.
func osSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) { sleepOnSlot(s, seen, limit) }

// osWake signals one sleeper's condition variable.
func osWake(s *lockstate.Sleep) { wakeSlot(s) }
