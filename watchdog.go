package threadcritical

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The watchdog is one goroutine that looks after parked waiters whose wake may never
// come, because the waiter that they depend on is frozen. It runs only while some lock's
// waiters are in that doubt.
//
// Its callers may be frozen at any instruction, so they claim nothing. Only the
// watchdog marks a room as watched and itself as running; surplus requests and
// surplus watchdogs are dropped. What it shares with them is hidden from the race
// detector, which would otherwise take the waiters of different locks to be ordered.
var watchdog struct {
	requests atomic.Pointer[watchRequest]
	running  atomic.Bool
	round    atomic.Uint32 // Advances before the watchdog looks at its rooms.
}

const (
	// A wake is unanswered after one whole tick. The number woken then doubles with
	// each tick, so 10,000 frozen waiters, as many as Go has threads, take 16 ticks.
	watchTick = 4 * time.Millisecond

	// C cannot call the watchdog, so waiters behind a C holder are polled.
	pollTick = 20 * time.Millisecond

	// Ticks without a rescue before the doubling starts afresh. With fewer, frozen
	// waiters that alternate with running ones would cost two ticks each.
	calmTicks = 4

	// Ticks without work before the watchdog ends, so that it is not started for every wait.
	idleTicks = 3

	watchedBit = 1
)

type watchRequest struct {
	room *lockstate.Room
	next atomic.Pointer[watchRequest]
}

// watch has the watchdog look at room, and reports whether it will. Not so from a synctest bubble:
// a watchdog started there would run on its clock, and one outside cannot wake all its waiters.
func watch(room *lockstate.Room) bool {
	if room.Watch.Add(2)&watchedBit != 0 {
		return true
	}
	// The watchdog cannot have dropped a room that was asked for in this round.
	race.Disable()
	round := watchdog.round.Load() + 1
	race.Enable()
	if room.AskedInRound.Load() == round {
		return true
	}
	if sched.InBubble() {
		return false
	}
	request := &watchRequest{room: room}
	race.Release(request)
	race.Disable()
	for pushed := false; !pushed; {
		next := watchdog.requests.Load()
		request.next.Store(next)
		pushed = watchdog.requests.CompareAndSwap(next, request)
	}
	running := watchdog.running.Load()
	race.Enable()
	if !running {
		go runWatchdog()
	}
	room.AskedInRound.Store(round)
	return true
}

func runWatchdog() {
	// A request made just as it stops is seen by this check, or starts another.
	for watchdog.requests.Load() != nil && watchdog.running.CompareAndSwap(false, true) {
		patrol()
		watchdog.running.Store(false)
	}
}

// patrol returns when there has been nothing to watch for a while.
func patrol() {
	var rooms []watched
	for idle := 0; idle < idleTicks; idle++ {
		watchdog.round.Add(2) // Even, so that no room's zero stands for a round.
		kept := rooms[:0]
		for i := range rooms {
			if rooms[i].check() {
				kept = append(kept, rooms[i])
			}
		}
		clear(rooms[len(kept):])
		rooms = kept
		for request := watchdog.requests.Swap(nil); request != nil; request = request.next.Load() {
			race.Acquire(request)
			idle = 0
			room := request.room
			race.Disable()
			if room.Users.Load() > 0 && room.Watch.Or(watchedBit)&watchedBit == 0 {
				rooms = append(rooms, watched{room: room, wakes: room.Wakes.Load()})
			}
			race.Enable()
		}
		tick := watchTick
		if len(rooms) > 0 {
			idle = 0
		}
		if len(rooms) == 1 && rooms[0].safe && rooms[0].room.Lock.SharedWithC() {
			tick = pollTick
		}
		time.Sleep(tick)
	}
}

// watched is a room, and what the watchdog saw of it one tick ago.
type watched struct {
	room  *lockstate.Room
	wakes uint32
	calls uint32 // Room.Watch.
	safe  bool   // Its waiters had a wake coming.
	burst int    // How many the last rescue woke.
	calm  int    // Ticks since then.
}

// check rescues the waiters if they are stuck, and reports whether to keep watching.
func (w *watched) check() bool {
	before := *w
	w.calls, w.wakes, w.safe = w.room.Watch.Load(), w.room.Wakes.Load(), wakeIsComing(w.room)
	w.calm++
	switch parked := w.room.HasParked(); {
	case w.wakes != before.wakes:
	case parked && !w.safe:
		w.rescue()
	case !parked || before.safe && w.calls == before.calls && !w.room.Lock.SharedWithC():
		// The request is a tick old, so the holder cannot miss it. Whoever
		// answers it calls the watchdog, which makes this swap fail.
		race.Disable()
		defer race.Enable()
		return !w.room.Watch.CompareAndSwap(w.calls, w.calls&^watchedBit)
	}
	return true
}

// wakeIsComing reports whether the lock has a holder whose release will reach the parked goroutines.
func wakeIsComing(room *lockstate.Room) bool {
	held, wanted := room.Inspect()
	if room.Lock.SharedWithC() {
		return held == lockstate.Locked && int64(sched.Now()) < sleeperDue.Load()
	}
	return wanted != 0 && !vacant(held) && held&(lockstate.Locked|closed) != 0
}

func (w *watched) rescue() {
	if w.calm > calmTicks {
		w.burst = 0
	}
	limit := max(1, 2*w.burst)
	for w.burst, w.calm = 0, 0; w.burst < limit && wakeOne(w.room, writersFirst); {
		w.burst++
	}
	w.wakes = w.room.Wakes.Load()
}
