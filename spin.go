package threadcritical

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// What a waiter does before it sleeps. None of it affects correctness; the groups
// of the benchmark that each constant answers to are named beside it.
const (
	// Each look takes the cache line from the holder, so the pauses double from
	// about one cache miss. In all they last about what a sleep and a wake cost (long).
	firstPause = 100 * time.Nanosecond
	maxPause   = 500 * time.Nanosecond
	spinFor    = 4 * time.Microsecond

	// A goroutine that collides this soon after its last win, this many times in a
	// row, does too little outside the lock to pay for the cache misses of sharing
	// it (short). That depends on its own work alone, and not on the number of cores.
	hotGap    = 800 * time.Nanosecond
	hotStreak = 2
	// For this long afterwards, a woken waiter lets the holder run on before it tries.
	hotFor = 100 * time.Microsecond

	// A sleep that ends as soon as it can shows a holder that gives up its P while
	// holding. A waiter then yields, which costs half as much, for the time of this
	// many switches (awkward).
	yieldSwitches = 15
	leastYield    = 20 * time.Nanosecond // No yield is quicker.
)

// spin tries for the lock for a short while, and reports whether it took it.
func (c *contender) spin() bool {
	if c.m.held() == lockstate.Reserved {
		return c.try()
	}
	if !sched.CanSpin() {
		return c.try() || c.sleptBriefly && c.yield()
	}
	history := ownHistory()
	now, pause, hot := c.now, time.Duration(0), false
	if c.room != nil {
		hot = c.answering && !c.sleptInOS && int64(now) < c.room.HotUntil.Load()
	} else {
		now, pause = sched.Now(), firstPause
		if hot = history.collide(c.m, now); hot {
			room := c.m.state.EnsureRoom()
			room.HotUntil.Store(int64(now + hotFor))
			if room.Answering.Load() {
				return false // One waiter is awake already, which is enough.
			}
		}
	}
	if hot {
		// Unlike parking, this costs the holder no wake.
		sched.Nap()
		now = sched.Now()
	}
	for end := now + spinFor; now < end; pause = min(max(2*pause, firstPause), maxPause) {
		sched.Pause(pause)
		// Estimated, and stored beforehand, to keep both off the time that the lock is held.
		now += pause
		history.lastTry.Store(int64(now))
		if c.try() {
			return true
		}
		if c.m.held() == lockstate.Reserved {
			return c.try()
		}
	}
	if c.wouldRushHolder(now) {
		sched.Nap()
		return c.try()
	}
	return false
}

// wouldRushHolder reports whether to sleep in the OS now would ask for a wake right after
// the last. Each is a system call, during which the sleeper takes the lock and the waker
// becomes the next sleeper: so it would go on, every few microseconds (short, with idle Ps).
func (c *contender) wouldRushHolder(now time.Duration) bool {
	if !c.maySleepInOS() || c.overdue() {
		return false
	}
	room := c.m.state.Room()
	return now-time.Duration(room.WokeAt.Load()) < osSwitch/2 && (c.answering || !room.Answering.Load())
}

func (c *contender) yield() bool {
	span := yieldSwitches * c.switchTime()
	// Counted too: the clock moves in ticks on Windows, and under -tags faketime only when all sleep.
	for left := span / leastYield; left > 0 && sched.Now()-c.now < span && !c.limit.Expired(); left-- {
		runtime.Gosched()
		if c.try() {
			return true
		}
	}
	return false
}

// A history is a goroutine's latest collisions. Goroutines share histories by id;
// a mix-up costs a nap too many or too few.
type history struct {
	lock    atomic.Uintptr // Only compared, so it keeps no lock alive.
	lastTry atomic.Int64
	streak  atomic.Int64
	_       [40]byte // To a cache line.
}

var histories [256]history

func ownHistory() *history { return &histories[uint64(goroutine.ID())%uint64(len(histories))] }

// collide records that m was found taken, and reports whether m is hot.
func (h *history) collide(m *Mutex, now time.Duration) bool {
	lock := uintptr(unsafe.Pointer(m))
	if h.lock.Swap(lock) != lock || now-time.Duration(h.lastTry.Load()) > hotGap {
		h.streak.Store(0)
		return false
	}
	return h.streak.Add(1) >= hotStreak
}
