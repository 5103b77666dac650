package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// Running goroutines overtake sleeping ones, which is where throughput comes from.
// A waiter ends that by naming a time from which Unlock is to reserve the lock for it.
const (
	// A waiter is starved once it has waited this long. sync.Mutex waits 1 ms.
	starvedAfter = 500 * time.Microsecond

	// In a long queue everyone is starved, and a turn costs a switch of goroutines.
	// So they go strictly in order only where a hold is longer than the switch.
	// Otherwise the one at the front is overtaken for turnLength at most.
	parkedSwitch = 2 * time.Microsecond
	osSwitch     = 25 * time.Microsecond
	turnLength   = 250 * time.Microsecond
)

// A result is what came of a wake.
type result uint8

const (
	unused result = iota // There was none, or the waiter is leaving.
	lost
	won
)

func (c *contender) starved() bool { return c.now-c.since >= starvedAfter }

// overdue reports whether the waiter is owed the very next turn.
func (c *contender) overdue() bool {
	return c.starved() && c.firstWake != 0 && c.now-c.firstWake >= turnLength
}

// switchTime is about what it takes to put this waiter to sleep and wake it again.
func (c *contender) switchTime() time.Duration {
	if c.listing != nil {
		return osSwitch
	}
	return parkedSwitch
}

func (c *contender) noteWake() {
	now := sched.Now()
	if c.answering && c.firstWake == 0 {
		// From the wake itself: with no idle P, it may have waited a time slice since.
		c.firstWake = now
		if woke := time.Duration(c.room.WokeAt.Load()); woke > c.now {
			c.firstWake = woke
		}
	}
	c.sleptBriefly, c.now = now-c.now < 3*c.switchTime()/2, now
}

// reserveAt returns the time from which the next wake is to come with a reservation.
func (c *contender) reserveAt(after result) time.Duration {
	switch {
	case after == lost && !c.starved():
		return c.since + starvedAfter
	case after == lost:
		return min(c.now+c.switchTime(), c.firstWake+turnLength)
	case after == won && c.starved():
		// Those behind it have waited nearly as long. A switch to one of them will
		// take what this one took, which is far longer between locked threads.
		switched := c.now - time.Duration(c.room.WokeAt.Load())
		return c.now + min(max(parkedSwitch, switched), turnLength)
	default:
		return c.now + starvedAfter
	}
}
