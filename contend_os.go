package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

const (
	// Each goroutine asleep in the OS costs a thread. Normally there is one; there
	// are more only to make up for those that are frozen.
	maxGoSleepers = 64

	// The longest sleep in the OS, and so the longest that a frozen sleeper can
	// delay another by absorbing its wake.
	maxSleep = 40 * time.Millisecond

	// A context cannot end a sleep in the OS, so it is polled.
	maxCancellableSleep = 5 * time.Millisecond
)

// maySleepInOS reports whether this waiter ever sleeps in the OS. One that can
// be cancelled does so only if it must: C can wake no parked goroutine.
func (c *contender) maySleepInOS() bool {
	lock := &c.m.state
	return lock.IsGlobal() && (lock.SharedWithC() || !c.limit.Cancellable()) && !waitq.FakeTime && !waitq.InBubble()
}

// enterOS takes a place among the OS sleepers, if this waiter is first in line.
func (c *contender) enterOS() bool {
	if !c.maySleepInOS() {
		return false
	}
	if !c.answering {
		return !c.room.HasParked() && c.room.GoSleepers.CompareAndSwap(0, 1)
	}
	if c.room.GoSleepers.Add(1) > maxGoSleepers {
		c.room.GoSleepers.Add(-1)
		return false
	}
	return true
}

// behindSleepers reports whether a reservation may be meant for a C thread that
// sleeps in the OS. A goroutine would win that race every time, so it stands back
// until it has starved in the same line.
func (c *contender) behindSleepers() bool {
	return c.m.state.SharedWithC() && lockstate.GlobalSection().Sleep.Sleepers.Load() != 0 &&
		(!c.sleptInOS || !c.starved()) && c.maySleepInOS() && c.room.GoSleepers.Load() < maxGoSleepers
}

// sleepInOS makes one bounded sleep. Preconditions: enterOS returned true.
func (c *contender) sleepInOS() {
	sleep := &lockstate.GlobalSection().Sleep
	bits := uint32(lockstate.WakeSleeper | lockstate.GoSleeper)
	if c.overdue() {
		bits |= lockstate.Claim
	}
	if c.listing == nil {
		// Kept from one sleep to the next, so that the diagnostics never miss it.
		c.listing = c.newWaiter()
		c.room.InOS.Push(c.listing)
	}
	wasAnswering, after := c.answering, unused
	if wasAnswering {
		after = lost
	}
	c.passOn(after)
	sleep.Sleepers.Add(1)
	// Read before asking: the wake that answers the request advances it.
	seen := sleep.Generation.Load()
	asked := c.ask(bits, after)
	if limit := c.osLimit(asked, wasAnswering); limit > 0 {
		c.room.SleptAt.Store(int64(c.now))
		backEnd.sleep(sleep, seen, limit)
	}
	sleep.Sleepers.Add(^uint32(0))
	c.room.GoSleepers.Add(-1)
	// There is no telling a wake from a time-out, so either counts as a wake.
	c.answering, c.sleptInOS = true, true
}

func (c *contender) unlist() {
	if c.listing != nil {
		c.listing.Withdraw()
		c.listing = nil
	}
}

// osLimit returns the length of the next sleep, or 0 for none.
func (c *contender) osLimit(justAsked, wasAnswering bool) time.Duration {
	// Long enough for a reservation to lapse, and for a missed request to cost little.
	limit := starvedAfter
	switch c.m.held() {
	case lockstate.Free:
		return 0
	case lockstate.Reserved:
		// With no other heir in sight, it would be standing back for itself.
		if lockstate.GlobalSection().Sleep.Sleepers.Load() == 1 && (wasAnswering || !c.room.Answering.Load()) {
			return 0
		}
	case lockstate.Locked:
		if !justAsked {
			limit = min(max(c.now-c.since, limit), maxSleep)
		}
	}
	if c.limit.Cancellable() {
		limit = min(limit, maxCancellableSleep)
	}
	return c.limit.Clamp(limit)
}
