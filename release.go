package threadcritical

import (
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func (m *Mutex) held() uint32 { return atomic.LoadUint32(&m.state.Held) }

func (m *Mutex) move(from, to uint32) bool {
	return atomic.CompareAndSwapUint32(&m.state.Held, from, to)
}

// unlockSlow runs after the release, so m may have a new holder. It touches
// only memory that its reference keeps alive, and the process-wide OS object.
func (m *Mutex) unlockSlow() {
	if m.wakeNext() {
		// Nobody else may take the lock, so the sooner its heir runs the better.
		sched.Yield()
	}
}

// wakeNext answers the requests in Wanted. It reports whether it reserved the
// lock for a goroutine that it readied.
func (m *Mutex) wakeNext() (readiedHeir bool) {
	if m.held() == lockstate.Locked && !m.state.SharedWithC() {
		return false // The requests are the new holder's to answer, which C could not.
	}
	wanted := atomic.SwapUint32(&m.state.Wanted, 0)
	if wanted == 0 {
		return false
	}
	room := m.state.EnsureRoom()
	room.Wakes.Add(1)
	now := int64(sched.Now())
	room.WokeAt.Store(now)
	due := wanted&(lockstate.WakeParked|lockstate.GoSleeper) != 0 && now >= room.ReserveAt.Load()
	reserved := (due || wanted&lockstate.Claim != 0) && m.move(lockstate.Free, lockstate.Reserved)

	// A goroutine asleep in the OS answers for the parked ones. It leaves
	// GoSleepers before it clears Answering, so the opposite order is safe here.
	sleeperAnswers := false
	if wanted&lockstate.GoSleeper != 0 {
		room.Answering.Store(true)
		sleeperAnswers = room.GoSleepers.Load() != 0
	}
	wokeSleeper := wanted&lockstate.WakeSleeper != 0 && wakeSleeper()
	if !sleeperAnswers {
		readiedHeir = m.wakeParked(room, reserved && !wokeSleeper) && reserved
	}
	if room.HasParked() {
		m.watch(room) // They depend on a waiter that may be frozen.
	}
	return readiedHeir
}

// wakeParked wakes one goroutine, and reports whether there was one. If there
// was not, and unreserve is set, it takes the reservation back.
func (m *Mutex) wakeParked(room *lockstate.Room, unreserve bool) bool {
	for {
		room.Answering.Store(true)
		if room.WakeParked() {
			return true
		}
		if unreserve {
			m.move(lockstate.Reserved, lockstate.Free)
		}
		room.Answering.Store(false)
		// Whoever parked in between saw Answering, and did not ask.
		if !room.HasParked() {
			return false
		}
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
