package programs

import (
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// The locks are never tuned to the programs in this file, which show whether tuning carries over to others.

// ConnectionPool lends out four connections, and has the other callers wait for one.
// A query computes for a microsecond, and one in 16 gives up the processor, as if for a reply.
func ConnectionPool() func(random uint64) {
	type connection struct{ lastUsed time.Time }
	var mu mutex
	returned, idle, query := newCond(&mu), []*connection{{}, {}, {}, {}}, measure.WorkOf(time.Microsecond)
	return func(random uint64) {
		mu.Lock()
		for len(idle) == 0 {
			returned.Wait()
		}
		conn := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		mu.Unlock()

		if query.Do(); random>>60 == 0 {
			runtime.Gosched()
		}
		conn.lastUsed = time.Now()

		mu.Lock()
		idle = append(idle, conn)
		mu.Unlock()
		returned.Signal()
	}
}
