package threadcritical

import (
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// All of this runs after the release, when the lock may have a new holder, which may even
// have reset it. Each step is harmless then, and so is hidden from the race detector.

// A preference says whom a wake goes to if both readers and writers are parked.
// Each kind wakes the other, so neither starves.
type preference bool

const readersFirst, writersFirst preference = true, false

func (m *Mutex) wanted() uint32 { return atomic.LoadUint32(&m.state.Wanted) }

//go:noinline
func (m *Mutex) unlockSlow() { m.answerRequests(readersFirst) }

func (m *Mutex) answerRequests(prefer preference) {
	wanted := m.takeRequests()
	if wanted == 0 {
		return
	}
	// Read after the requests: whoever made one had joined the room, and is in it or has left.
	room := m.state.Room()
	wakeParked := wanted&lockstate.WakeParked != 0 && room != nil
	if wakeParked {
		room.Answering.Store(true) // Or a newcomer would take the reservation for nobody's.
	}
	reserved := wanted&lockstate.Claim != 0 && m.moveIfVacant(lockstate.Reserved)
	wokeSleeper := wanted&lockstate.WakeSleeper != 0 && wakeSleeper()
	wokeParked := wakeParked && wakeOne(room, prefer)
	if !wakeParked && room != nil && room.HasParked() {
		watch(room) // They depend on the sleeper, which may be frozen.
	}
	switch {
	case reserved && wokeSleeper:
		m.yieldToSleeper()
	case reserved && wokeParked:
		runtime.Gosched() // Let that waiter run, before the caller can take its turn with TryLock.
	case reserved:
		m.moveIfVacant(lockstate.Free)
	}
}

// takeRequests leaves them to a new holder, if there is one and it cannot be C.
func (m *Mutex) takeRequests() (wanted uint32) {
	race.Disable()
	if m.wanted() != 0 && (m.held() != lockstate.Locked || m.state.SharedWithC()) {
		wanted = atomic.SwapUint32(&m.state.Wanted, 0)
	}
	race.Enable()
	return wanted
}

func (m *Mutex) moveIfVacant(to uint32) bool {
	race.Disable()
	held := m.held()
	moved := vacant(held) && m.move(held, to)
	race.Enable()
	return moved
}

// wakeOne wakes the parked goroutine whose turn is next, and reports whether there was one.
func wakeOne(room *lockstate.Room, prefer preference) bool {
	second, third := &room.Back, &room.Readers
	if prefer == readersFirst {
		second, third = third, second
	}
	room.Wakes.Add(1)
	for {
		room.Answering.Store(true)
		if room.Front.Wake(waitq.Woken) || second.Wake(waitq.Woken) || third.Wake(waitq.Woken) {
			if room.HasParked() {
				watch(room) // They depend on a waiter that may be frozen.
			}
			return true
		}
		room.Answering.Store(false)
		// Whoever parked in between saw Answering, and did not ask.
		if !room.HasParked() {
			return false
		}
	}
}

// wakeFromWaiter is wakeOne for a caller that may be frozen at any instruction, and that
// half-way through a wake would keep another waiter asleep for good.
func wakeFromWaiter(room *lockstate.Room) {
	if room.HasParked() {
		go wakeOne(room, writersFirst)
	}
}
