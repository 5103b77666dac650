package threadcritical

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// A contender is one call that found the lock taken. It is kept small, as are the
// frames below it: a waiter whose stack has to grow costs several microseconds.
type contender struct {
	m     *Mutex
	limit *waitq.Limit

	// Set when it first has to sleep.
	room    *lockstate.Room
	listing *waitq.Waiter // Its entry in room.InOS.

	// Readings of sched.Now.
	since     time.Duration // When it first slept.
	firstWake time.Duration // When it reached the front, where it then stays; or 0.
	now       time.Duration // When it last slept or woke.

	// answering is true while the other waiters depend on this one, because a
	// wake was spent on it. It must ask for the next wake on their behalf.
	answering    bool
	sleptInOS    bool
	sleptBriefly bool
}

// contend takes m, unless limit runs out first.
func (m *Mutex) contend(limit *waitq.Limit) bool {
	c := contender{m: m, limit: limit}
	took := true
	for !c.spin() {
		if c.limit.Expired() {
			took = c.giveUp()
			break
		}
		c.sleep()
	}
	c.passOn(won)
	c.unlist()
	return took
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

func (c *contender) try() bool {
	held := c.m.held()
	return c.mayTake(held) && c.m.move(held, lockstate.Locked)
}

func (c *contender) mayTake(held uint32) bool {
	return held == lockstate.Free || held == lockstate.Reserved && c.answering && !c.behindSleepers()
}

// sleep returns when it is worth trying again.
func (c *contender) sleep() {
	c.now = sched.Now()
	if c.room == nil {
		c.room, c.since = c.m.state.EnsureRoom(), c.now
	}
	thread := managed.Current()
	if thread != nil {
		thread.Block()
	}
	if c.enterOS() {
		c.sleepInOS()
	} else {
		c.park()
	}
	if thread != nil {
		c.unblock(thread)
	}
	c.noteWake()
}

func (c *contender) newWaiter() *waitq.Waiter {
	w := waitq.NewWaiter()
	w.Goroutine, w.Since = goroutine.ID(), c.since
	return w
}

// unblock waits out a suspension, during which nobody may depend on this thread.
// If one begins between the check and Unblock, the watchdog sees to the others.
func (c *contender) unblock(thread managed.Thread) {
	if thread.Suspended() {
		c.passOn(unused)
		c.m.wakeNext()
	}
	thread.Unblock()
}

func (c *contender) park() {
	c.unlist()
	w := c.newWaiter()
	if c.firstWake != 0 {
		c.room.Front.Push(w)
	} else {
		c.room.Back.Push(w)
	}
	if c.answering {
		c.passOn(lost)
	} else if !c.room.Answering.Load() {
		c.ask(lockstate.WakeParked, unused)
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
	if !c.limit.Endless() && waitq.InBubble() {
		c.answering = c.sleepInBubble(w) == waitq.Woken
		return
	}
	c.answering = w.SleepForLock(c.limit) == waitq.Woken
}

// ask sets bits in Wanted, and reports whether any was new.
func (c *contender) ask(bits uint32, after result) bool {
	if bits&^atomic.LoadUint32(&c.m.state.Wanted) == 0 {
		return false
	}
	c.room.ReserveAt.Store(int64(c.reserveAt(after)))
	atomic.OrUint32(&c.m.state.Wanted, bits)
	return true
}

// passOn asks for the next wake on behalf of the other waiters, if they depend
// on this one.
func (c *contender) passOn(after result) {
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
		if after == won && c.starved() {
			bits |= lockstate.Claim // Those behind it have waited nearly as long.
		}
	}
	c.ask(bits, after)
}

// giveUp leaves without stranding anyone. A waiter must not wake another: frozen
// half-way, it would keep it asleep. So if no holder is left to answer its request,
// it becomes the holder itself, and reports true. That also ends any reservation.
func (c *contender) giveUp() bool {
	if c.answering {
		c.passOn(unused)
		if c.room.HasParked() && !c.m.watch(c.room) {
			c.standInForWatchdog(nil)
		}
	}
	return c.m.TryLock()
}
