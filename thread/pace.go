package thread

import (
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// Handing a P to a locked goroutine and back costs two trips through the kernel, about
// a hundred times the call itself. While calls come in a stream, both sides spin instead.

const (
	// spinLimit must outlast the time that an idle P takes to steal a caller that the thread
	// has just readied, some 60 µs on Linux, or a stream of calls never gets going.
	spinLimit = 150 * time.Microsecond

	// maxRest caps the calls between two attempts to start a stream, and so holds
	// the cost of attempts that fail to under 0.1 µs a call.
	maxRest = 2047

	// wakesPerYield keeps other goroutines' wait to a few milliseconds. A yield costs about one call.
	wakesPerYield = 256
)

// A pace decides whether a thread spins for its next call, from how the last ones went.
type pace struct {
	spinning bool
	backoff  int // The length of the last rest.
	rest     int // Calls to go before the next attempt.
	wakes    int // Of sleeping callers, since the last yield.
}

// shareProcessor is told of each caller that had to be woken, and yields now and then.
// Goroutines that wake each other go ahead of all others on their P until they are preempted,
// and locked ones seldom are: the P spends nearly all its time passing between their threads.
func (p *pace) shareProcessor() {
	if p.wakes++; p.wakes == wakesPerYield {
		p.wakes = 0
		runtime.Gosched()
	}
}

// worthSpinning is told whether the caller of the call just answered was still awake.
func (p *pace) worthSpinning(callerAwake bool) bool {
	switch {
	case p.spinning && callerAwake:
		p.backoff = max(p.backoff-1, 0)
		p.rest = p.backoff
	case p.rest > 0:
		p.rest--
		p.spinning = false
	default:
		p.backoff = min(2*p.backoff+1, maxRest)
		p.rest = p.backoff
		p.spinning = min(runtime.GOMAXPROCS(0), runtime.NumCPU()) > 1
	}
	return p.spinning
}

// spinUntil returns when happened reports true, or after spinLimit.
func spinUntil(happened func() bool) {
	const looksPerClockReading = 64
	for end := time.Duration(0); ; {
		for range looksPerClockReading {
			if happened() {
				return
			}
			sched.Pause(0)
		}
		if now := sched.Now(); end == 0 {
			end = now + spinLimit
		} else if now > end {
			return
		}
	}
}
