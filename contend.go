package threadcritical

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goroutine"
	"github.com/threadcritical/threadcritical/internal/lockstate"
	"github.com/threadcritical/threadcritical/internal/managed"
	"github.com/threadcritical/threadcritical/internal/sched"
	"github.com/threadcritical/threadcritical/internal/waitq"
)

const (
	// A waiter passed over for this long claims a turn. Turns cost a goroutine
	// switch each, so less would cost throughput; sync.Mutex waits 1 ms.
	starvedAfter = 500 * time.Microsecond

	// Each look at the lock takes its cache line from the holder, so a spinner
	// looks seldom. In all it spins for about what a sleep and a wake cost.
	spinPause = 750 * time.Nanosecond
	spinLooks = 4
)

// A contender is one call that found the lock taken.
type contender struct {
	m     *Mutex
	limit waitq.Limit

	// Set when it first has to sleep.
	room   *lockstate.Room
	thread managed.Thread
	since  time.Duration

	// answering is true while the other waiters depend on this one, because a
	// wake was spent on it. It must ask for the next wake on their behalf.
	answering bool
	hadTurn   bool // It has been woken before, so it keeps its place at the front.
	sleptInOS bool
	listing   *waitq.Waiter // Its entry in room.InOS.
}

// contend takes m, unless limit runs out first.
func (m *Mutex) contend(limit waitq.Limit) bool {
	c := contender{m: m, limit: limit}
	defer c.unlist()
	for {
		if c.spin() {
			c.passOn(c.answering && c.starved())
			return true
		}
		if c.limit.Expired() {
			return c.giveUp()
		}
		c.sleep()
	}
}

// tryReserved takes a reserved lock. TryLock must not fail on a lock that nobody
// holds, but it first gives the starved waiter a chance to run.
func (m *Mutex) tryReserved() bool {
	if m.held() == lockstate.Locked {
		return false
	}
	runtime.Gosched()
	for {
		held := m.held()
		if held == lockstate.Locked {
			return false
		}
		if m.move(held, lockstate.Locked) {
			return true
		}
	}
}

// spin tries for the lock for a short while, and reports whether it took it.
func (c *contender) spin() bool {
	for look := 0; ; look++ {
		held := c.m.held()
		if c.mayTake(held) && c.m.move(held, lockstate.Locked) {
			return true
		}
		if look == spinLooks || held == lockstate.Reserved || !sched.CanSpin() {
			return false
		}
		sched.Pause(spinPause)
	}
}

func (c *contender) mayTake(held uint32) bool {
	return held == lockstate.Free || held == lockstate.Reserved && c.answering && !c.behindSleepers()
}

func (c *contender) starved() bool { return c.room != nil && sched.Now()-c.since >= starvedAfter }

// sleep returns when it is worth trying again.
func (c *contender) sleep() {
	if c.room == nil {
		c.room, c.thread, c.since = c.m.state.EnsureRoom(), managed.Current(), sched.Now()
	}
	if c.thread != nil {
		c.thread.Block()
		defer c.unblock()
	}
	if c.enterOS() {
		c.sleepInOS()
	} else {
		c.park()
	}
	c.hadTurn = c.hadTurn || c.answering
}

func (c *contender) newWaiter() *waitq.Waiter {
	w := waitq.NewWaiter()
	w.Goroutine, w.Since = goroutine.ID(), c.since
	return w
}

// unblock waits out a suspension, during which nobody may depend on this thread.
// If one begins between the check and Unblock, the watchdog sees to the others.
func (c *contender) unblock() {
	if c.thread.Suspended() {
		c.passOn(false)
		c.m.wakeNext()
	}
	c.thread.Unblock()
}

func (c *contender) park() {
	c.unlist()
	w := c.newWaiter()
	if c.hadTurn {
		c.room.Front.Push(w)
	} else {
		c.room.Back.Push(w)
	}
	if c.answering {
		c.passOn(c.starved())
	} else if !c.room.Answering.Load() {
		c.ask(lockstate.WakeParked)
	}
	// A reservation made since the last look may have been meant for this
	// waiter, but then its wake finds w in the queue.
	if !c.m.watch(c.room) {
		c.standInForWatchdog(w)
	}
	if held := c.m.held(); held == lockstate.Free || held == lockstate.Reserved && !c.room.Answering.Load() {
		c.answering = w.Withdraw() == waitq.Woken || held == lockstate.Reserved
		return
	}
	limit := c.parkLimit(w)
	c.answering = w.SleepForLock(&limit) == waitq.Woken
}

// ask sets bits in Wanted, and reports whether any was new.
func (c *contender) ask(bits uint32) bool {
	if bits&^atomic.LoadUint32(&c.m.state.Wanted) == 0 {
		return false
	}
	c.room.AskedAt.Store(int64(sched.Now()))
	atomic.OrUint32(&c.m.state.Wanted, bits)
	return true
}

// passOn asks for the next wake on behalf of the other waiters, if they depend
// on this one. With claim, it asks for the lock to be reserved too: a starved
// waiter that wins does so, since those behind it have waited nearly as long.
func (c *contender) passOn(claim bool) {
	if !c.answering {
		return
	}
	c.answering = false
	// Cleared before the look at the queue; a waiter that parks does the opposite.
	c.room.Answering.Store(false)
	var bits uint32
	if c.room.HasParked() {
		bits |= lockstate.WakeParked
	}
	if c.sleptInOS && lockstate.GlobalSection().Sleep.Sleepers.Load() != 0 {
		bits |= lockstate.WakeSleeper
	}
	if bits != 0 && claim {
		bits |= lockstate.Claim
	}
	c.ask(bits)
}

// giveUp leaves without stranding anyone. A waiter must not wake another: frozen
// half-way, it would keep it asleep. So if no holder is left to answer its request,
// it becomes the holder itself, and reports true. That also ends any reservation.
func (c *contender) giveUp() bool {
	if c.answering {
		c.passOn(false)
		if c.room.HasParked() && !c.m.watch(c.room) {
			c.standInForWatchdog(nil)
		}
	}
	return c.m.TryLock()
}
