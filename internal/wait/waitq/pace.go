package waitq

import (
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

const (
	// A wait under cheapWait was a switch on one P, which spinning cannot beat. One
	// over dearWait is too long to spin through, even allowing for the partner's own trial.
	cheapWait = 2 * time.Microsecond
	dearWait  = 200 * time.Microsecond

	// So many waits in a row must lie between the two.
	samples = 4

	// Spinning for as long as a thread takes to wake at most doubles the cost of a wait.
	spinLimit = 20 * time.Microsecond
	// The first spin is longer: the partner may be queued behind the spinner, and
	// another P takes about 60 µs to steal it.
	trialLimit = 120 * time.Microsecond

	// Waits between trials, doubling while they fail. So failures add a few percent at most.
	minRest = 16
	maxRest = 4096
)

// A pace learns whether the waits in a seat are short enough to spin through, as
// when two threads take turns. Only the goroutine in the seat uses it.
type pace struct {
	limit   time.Duration // For the next spin; 0 for none.
	rest    int32         // Waits until timing starts; below 0, minus the number timed.
	backoff int32
}

// paced makes the wait of a seated w, if that is to be spun through or timed. If
// it reports false, the caller is to park.
func (w *Waiter) paced() bool { return w.isSeat && w.queue.pace.wait(w) }

func (p *pace) wait(w *Waiter) bool {
	if p.limit > 0 && p.spin(w) {
		return true
	}
	if p.rest--; p.rest >= 0 {
		return false
	}
	start := sched.Now()
	sched.Park(&w.state)
	waited := sched.Now() - start
	suits := waited > cheapWait && waited < dearWait
	if suits && p.rest > -samples {
		return true
	}
	p.backoff = min(max(2*p.backoff, minRest), maxRest)
	p.rest = p.backoff
	if suits && !FakeTime && min(runtime.GOMAXPROCS(0), runtime.NumCPU()) > 1 {
		p.limit = trialLimit
	}
	return true
}

// spin reports whether the wait ended meanwhile.
func (p *pace) spin(w *Waiter) bool {
	if p.limit == trialLimit || sched.CanSpin() {
		for end := sched.Now() + p.limit; sched.Now() < end; sched.Pause(0) {
			if !w.Waiting() {
				p.limit, p.backoff = spinLimit, max(p.backoff-minRest/4, 0)
				p.rest = p.backoff
				return true
			}
		}
	}
	p.limit = 0
	return false
}
