package threadcritical

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// One goroutine at a time waits for the global section in the OS, where C can wake it.
// It answers for the others, which are parked.
const (
	// A sleep in the OS is short at first, so that a reservation for a frozen waiter soon lapses.
	// The longest is the longest that a frozen sleeper can delay another by absorbing its wake.
	shortestSleep = 500 * time.Microsecond
	longestSleep  = 40 * time.Millisecond

	// A context cannot end a sleep in the OS, so it is polled.
	longestCancellableSleep = 5 * time.Millisecond

	// Several times what a thread usually takes to wake.
	threadWakeTime = 200 * time.Microsecond

	// A sleeper that is this late is taken to be frozen, and another may take its place.
	sleeperGrace = 10 * time.Millisecond
)

// sleeperDue is the time by which the goroutine that sleeps in the OS will be back, or 0.
var sleeperDue atomic.Int64

// backEnd is a variable so that tests can inject faults into sleeps, wakes and pauses.
var backEnd = struct {
	sleep func(s *lockstate.Sleep, seen uint32, limit time.Duration)
	wake  func(s *lockstate.Sleep)
	pause func(time.Duration)
}{osSleep, osWake, sched.Pause}

// sleepInOS makes one bounded sleep in the OS, if it is this waiter's turn to, and reports
// whether it was. One that can be cancelled does so only if C may hold the lock.
func (c *contender) sleepInOS() bool {
	lock := &c.m.state
	if !lock.IsGlobal() || c.limit.Cancellable() && !lock.SharedWithC() || sched.FakeTime || sched.InBubble() {
		return false
	}
	now := sched.Now()
	limit := min(max(now-c.since, shortestSleep), longestSleep)
	if c.limit.Cancellable() {
		limit = min(limit, longestCancellableSleep)
	}
	// Only C needs a goroutine in the OS while others are parked, and a wake there costs far more.
	firstInLine := c.answering && lock.SharedWithC() || !c.room.HasParked()
	before, due := sleeperDue.Load(), int64(now+limit+sleeperGrace)
	if int64(now) < before || !firstInLine || !sleeperDue.CompareAndSwap(before, due) {
		return false
	}
	c.room.Answering.Store(true)
	sleep := &lockstate.GlobalSection().Sleep
	sleep.Sleepers.Add(1)
	// Read before asking: the wake that answers the request advances it.
	seen := sleep.Generation.Load()
	missable := c.ask(lockstate.WakeSleeper) // On any system, since C's release is not fenced.
	if missable {
		c.outwaitRelease(true)
	}
	held := c.m.held()
	if missable || held == lockstate.Reserved {
		limit = shortestSleep
	}
	if limit = c.limit.Clamp(limit); limit > 0 && held != lockstate.Free {
		backEnd.sleep(sleep, seen, limit)
	}
	sleep.Sleepers.Add(^uint32(0))
	sleeperDue.CompareAndSwap(due, 0)
	// It may have absorbed another sleeper's wake, or outlasted a reservation for a frozen one.
	c.room.Wakes.Add(1)
	c.answering, c.entitled, c.first = true, true, true
	c.woken = c.woken || sleep.Generation.Load() != seen
	return true
}

// behindC reports whether a reservation may be meant for a C thread that sleeps in the OS.
// A goroutine would win that race every time, so it stands back until it has slept there too.
func (c *contender) behindC() bool {
	return c.m.state.SharedWithC() && lockstate.GlobalSection().Sleep.Sleepers.Load() != 0
}

// askForSleepers renews the request of the others in the OS, whose wake this waiter may have used.
func (c *contender) askForSleepers() {
	if c.m.state.IsGlobal() && lockstate.GlobalSection().Sleep.Sleepers.Load() != 0 {
		atomic.OrUint32(&c.m.state.Wanted, lockstate.WakeSleeper)
	}
}

// yieldToSleeper gives a thread that has been woken for its turn the time to take it.
func (m *Mutex) yieldToSleeper() {
	for end := sched.Now() + threadWakeTime; m.held() == lockstate.Reserved && sched.Now() < end; {
		runtime.Gosched()
	}
}

// wakeSleeper wakes a thread that sleeps in the OS, and reports whether there seemed to be one.
func wakeSleeper() bool {
	sleep := &lockstate.GlobalSection().Sleep
	sleep.Generation.Add(1)
	if sleep.Sleepers.Load() == 0 {
		return false
	}
	backEnd.wake(sleep)
	return true
}
