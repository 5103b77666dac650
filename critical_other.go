//go:build !(linux || windows || darwin || openbsd || solaris || aix)

package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/parking"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// osSleep parks the goroutine on the generation, as package futex does on these
// systems. Without cgo their threads are not pthreads, and wasm has only one.
func osSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) {
	within := waitq.For(limit)
	parking.Wait(&s.Generation, seen, &within, (*waitq.Waiter).SleepForLock)
}

// osWake readies one goroutine. The table and its queues have no lock.
func osWake(s *lockstate.Sleep) { parking.Wake(&s.Generation, 1) }
