package threadcritical

import (
	"sync/atomic"
	"time"
	"unsafe"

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
	hotGap    = 800 * time.Nanosecond
	hotStreak = 2
)

// spin tries for the lock for a short while, and reports whether it took it.
func (c *contender) spin() bool {
	if c.m.held() == lockstate.Reserved || !sched.CanSpin() {
		return c.try()
	}
	history := &histories[stackHash()%uintptr(len(histories))]
	now, pause := sched.Now(), time.Duration(0)
	if c.room == nil {
		pause, c.hot = firstPause, history.collide(c.m, now)
		if room := c.m.state.Room(); c.hot && room != nil && room.Answering.Load() {
			return false // One waiter is awake already, which is enough.
		}
	}
	if c.hot {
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

var histories [251]history

// collide records that m was found taken, and reports whether m is hot.
func (h *history) collide(m *Mutex, now time.Duration) bool {
	lock := uintptr(unsafe.Pointer(m))
	if h.lock.Swap(lock) != lock || now-time.Duration(h.lastTry.Load()) > hotGap {
		h.streak.Store(0)
		return false
	}
	return h.streak.Add(1) >= hotStreak
}
