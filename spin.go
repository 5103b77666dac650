package threadcritical

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// What a waiter does before it sleeps. None of it affects correctness.
const (
	// Each look takes the cache line from the holder, so the pauses double from
	// about one cache miss. In all they last about what a sleep and a wake cost.
	firstPause = 100 * time.Nanosecond
	maxPause   = 500 * time.Nanosecond
	spinFor    = 4 * time.Microsecond

	// A goroutine that collides this soon after its last win, this many times in a
	// row, does too little outside the lock to pay for the cache misses of sharing it.
	hotGap    = 1800 * time.Nanosecond
	hotStreak = 2
	// For this long afterwards, a woken waiter lets the holder run on before it tries.
	hotFor = 100 * time.Microsecond
)

// spin tries for the lock for a short while, and reports whether it took it. A nap is
// what a waiter does to keep out of a busy holder's way: unlike parking, it costs no wake.
func (c *contender) spin() bool {
	if c.m.held() == lockstate.Reserved {
		return c.try()
	}
	if room := c.m.state.Room(); room != nil && c.room == nil && room.Wakes.Load() == 0 {
		return c.try() // This holder has outlasted another waiter's spin already.
	}
	canSpin := sched.CanSpin()
	if !canSpin && (c.room != nil || c.m.wanted() != 0) {
		return c.try() // Others wait for this P, and somebody has spun in vain already.
	}
	history, now := ownHistory(), sched.Now()
	pause, hot := time.Duration(0), false
	if c.room != nil {
		hot = c.woken && int64(now) < c.room.HotUntil.Load()
	} else if pause, hot = firstPause, history.collide(c.m, now, hotGap); hot {
		if room := c.m.state.Room(); room != nil {
			room.HotUntil.Store(int64(now + hotFor))
			if room.Answering.Load() && !c.reading {
				return false // One waiter is awake already, which is enough.
			}
		}
	}
	if hot {
		sched.Nap()
		now = sched.Now()
	}
	end := now + spinFor
	if !canSpin {
		end = now + 2*firstPause // Less than a switch to another goroutine costs.
	}
	for ; now < end; pause = min(max(2*pause, firstPause), maxPause) {
		sched.Pause(pause)
		// Estimated, and stored beforehand, to keep both off the time that the lock is held.
		now += pause
		history.tried(now)
		if c.try() {
			return true
		}
	}
	history.tried(0)
	if c.woken && !hot {
		sched.Nap() // The lock was retaken before it could run, and would be again.
		return c.try()
	}
	return false
}

// stackHash tells goroutines apart at no cost, most of the time: no two share 2 KiB of stack.
func stackHash() uintptr {
	var local byte
	return uintptr(unsafe.Pointer(&local)) >> 11
}

// A history is a goroutine's latest collisions. A mix-up costs a nap too many or too few.
type history struct {
	lock    atomic.Uintptr // Only compared, so it keeps no lock alive.
	lastTry atomic.Int64
	streak  atomic.Int64
	_       [40]byte // To a cache line.
}

var histories [256]history

func ownHistory() *history { return &histories[uint32(stackHash())*goldenRatio>>24] }

const goldenRatio = 0x9E3779B1 // Spreads addresses of any stride.

// collide records that m was found taken, and reports whether m is hot.
func (h *history) collide(m *Mutex, now, gap time.Duration) bool {
	if race.Enabled {
		return false // Goroutines that share a history would seem to be ordered.
	}
	lock := uintptr(unsafe.Pointer(m))
	if h.lock.Swap(lock) != lock || now-time.Duration(h.lastTry.Load()) > gap {
		h.streak.Store(0)
		return false
	}
	return h.streak.Add(1) >= hotStreak
}

func (h *history) tried(at time.Duration) {
	if !race.Enabled {
		h.lastTry.Store(int64(at))
	}
}
