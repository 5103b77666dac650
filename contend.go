package threadcritical

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/managed"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

const (
	// Running goroutines overtake sleeping ones, which is where throughput comes from. The one
	// rule of fairness: a waiter that is woken in vain after this long claims the next turn.
	starvedAfter = time.Millisecond

	// How long Unlock's plain store may stay in the store buffer, behind others that miss the cache.
	storeDelay = 3 * time.Microsecond
	// The time allowed for it where no watchdog stands behind that estimate.
	longestStoreDelay = 100 * time.Microsecond
)

// A contender is one call that found the lock taken. It is kept small, as are the
// frames below it: a waiter whose stack has to grow costs several microseconds.
type contender struct {
	m        *Mutex
	rw       *RWMutex // The lock that m is part of, if any.
	limit    waitq.Limit
	observer lockstate.Observer

	// Set when it first has to sleep.
	room  *lockstate.Room
	since time.Duration

	reading bool
	woken   bool // It has reached the front of the queue, where it then stays.
	first   bool // It has slept in the OS, ahead of all who parked.

	// These two last from a wake until the next sleep.
	entitled  bool // It may take a lock from which newcomers stand back.
	answering bool // The other waiters depend on it, because it has their wake, or their request.
}

// wait takes the lock, unless the limit runs out first.
func (c *contender) wait() bool { return c.m.contend(c) }

func (m *Mutex) contend(c *contender) (took bool) {
	for took = true; !c.spin(); c.sleep() {
		if c.limit.Expired() {
			took = c.giveUp()
			break
		}
	}
	if c.room != nil {
		switch {
		case took && c.answering:
			c.passOnAsHolder()
		case took && c.reading && !c.room.HasParked():
			m.answerRequests(writersFirst) // Clears this reader's request, which its RUnlock would not.
		}
		c.room.Leave()
	}
	runtime.KeepAlive(m) // So that a stack dump shows which lock it is.
	return took
}

func (c *contender) waitFor(d time.Duration) bool {
	if d <= 0 {
		return c.tryOnce()
	}
	c.limit = waitq.For(d)
	return c.wait()
}

func (c *contender) waitContext(ctx context.Context) error {
	if request, ok := ctx.(*lockstate.Request); ok {
		c.limit, c.observer = request.Limit, request.Observer
	} else {
		c.limit = waitq.Until(ctx)
	}
	took, err := c.wait(), ctx.Err()
	switch { // Cancellation wins a tie. The release passes the wake on.
	case !took && err == nil:
		return context.DeadlineExceeded // The limit of a lockstate.Request ran out.
	case took && err != nil && c.reading:
		c.rw.rUnlockSlow() // Not RUnlock: the lockcheck build has yet to hear of this reader.
	case took && err != nil:
		c.m.Unlock()
	}
	return err
}

func (c *contender) try() bool {
	switch {
	case c.reading && c.entitled:
		return c.rw.read(admitted)
	case c.reading:
		return c.rw.read(newcomer)
	case c.rw != nil:
		return c.rw.write(c.entitled)
	}
	return c.m.take(c.entitled)
}

// tryOnce is TryLock or TryRLock.
func (c *contender) tryOnce() bool {
	if c.reading {
		return c.rw.read(trying)
	}
	if c.rw != nil {
		c.rw.gather()
	}
	return c.m.take(true)
}

// sleep returns when it is worth trying again.
func (c *contender) sleep() {
	if c.room == nil {
		c.room, c.since = c.m.state.Join(), sched.Now()
		if c.observer != nil {
			c.observer.BeforeSleep()
		}
	}
	thread := managed.Current()
	if thread != nil {
		thread.Block()
	}
	if !c.sleepInOS() {
		c.park()
	}
	if thread != nil {
		// Nobody may depend on a thread that is about to wait out a suspension.
		// If one begins after this check, the watchdog sees to the others.
		if thread.Suspended() {
			c.passOnUnused()
		}
		thread.Unblock()
	}
}

func (c *contender) park() {
	w := waitq.NewLockWaiter(&c.limit)
	switch {
	case c.woken || c.first:
		c.room.Front.Push(w)
	case c.reading:
		c.room.Readers.Push(w)
	default:
		c.room.Back.Push(w)
	}
	if c.answering {
		c.room.Answering.Store(false)
	}
	asks := c.answering || !c.room.Answering.Load()
	missable := asks && c.ask(lockstate.WakeParked) && plainRelease
	if watched := watch(c.room); missable {
		c.outwaitRelease(watched)
	}
	if !c.mustSleep() {
		hasWake := w.Withdraw() == waitq.Woken
		c.woken = c.woken || hasWake
		c.answering = hasWake || asks // Others may rely on its request, which no release is bound to answer.
		c.entitled = hasWake || vacant(c.m.held())
		return
	}
	how := w.SleepForLock(&c.limit)
	c.answering = how == waitq.Woken
	c.woken = c.woken || c.answering
	c.entitled = c.answering && !c.behindC() || c.reading && how == waitq.Nudged // See nudgeReaders.
}

func (c *contender) starved() bool { return sched.Now()-c.since >= starvedAfter }

// ask sets a bit in Wanted. It reports whether the bit is new, so that a release under way may not see it.
func (c *contender) ask(bit uint32) (missable bool) {
	bits := bit
	if c.woken && c.starved() {
		bits |= lockstate.Claim
	}
	return bits&^c.m.wanted() != 0 && atomic.OrUint32(&c.m.state.Wanted, bits)&bit == 0
}

// outwaitRelease returns when a release that has missed the request, if there is one, has become visible.
func (c *contender) outwaitRelease(watched bool) {
	if c.m.held() != lockstate.Locked || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	left := storeDelay
	if !watched {
		left = longestStoreDelay
	}
	for ; left > 0 && c.m.held() == lockstate.Locked && c.m.wanted() != 0; left -= firstPause {
		backEnd.pause(firstPause)
	}
}

// mustSleep reports whether somebody is bound to wake a waiter that is in the queue.
func (c *contender) mustSleep() bool {
	held := c.m.held()
	if vacant(held) {
		// It is left to the waiter that has been woken. If there is none, this one may take it.
		return c.room.Answering.Load()
	}
	return held&(lockstate.Locked|closed) != 0
}

// passOnAsHolder sees to it that the other waiters get their wake.
func (c *contender) passOnAsHolder() {
	if c.reading {
		c.rw.admitReaders(c.room, c.starved())
		return
	}
	c.askForSleepers()
	// Cleared before the look at the queue; a waiter that parks does the opposite.
	c.room.Answering.Store(false)
	if c.room.HasParked() {
		atomic.OrUint32(&c.m.state.Wanted, lockstate.WakeParked)
	}
}

// passOnUnused gives away a wake that this waiter cannot act on.
func (c *contender) passOnUnused() {
	if c.answering {
		c.answering = false
		c.askForSleepers()
		c.room.Answering.Store(false)
		wakeFromWaiter(c.room)
	}
}

// giveUp leaves without stranding anyone, unless a last try takes the lock. That
// try also ends a reservation, which nobody may be left to use.
func (c *contender) giveUp() bool {
	if c.answering {
		c.askForSleepers()
	}
	if c.rw != nil && !c.reading {
		// Unlike TryLock, write marks the lock as awaited, so that the last reader clears this writer's request.
		if c.rw.write(true) {
			return true
		}
		c.rw.reopen()
	} else if c.tryOnce() {
		return true
	}
	c.passOnUnused()
	return false
}
