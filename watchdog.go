package threadcritical

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The watchdog is one goroutine that looks after parked waiters whose wake may
// never come: because Unlock missed the request, or because the waiter that it
// woke is frozen. It runs only while some lock's waiters are in that doubt.
//
// Its callers may be frozen at any instruction, so they claim nothing. Only the
// watchdog marks a lock as watched and itself as running; surplus requests and
// surplus watchdogs are dropped.
var watchdog struct {
	requests atomic.Pointer[watchRequest]
	running  atomic.Bool
}

const (
	// A wake is unanswered after one whole tick. The number woken then doubles with
	// each tick, so 10,000 frozen waiters, as many as Go has threads, take 16 ticks.
	watchTick = 4 * time.Millisecond

	// C cannot call the watchdog, so waiters behind a C holder are polled.
	quietTick = 20 * time.Millisecond

	// Ticks without a rescue before the doubling starts afresh. With fewer, frozen
	// waiters that alternate with running ones would cost two ticks each.
	calmTicks = 4

	// Ticks without work before the watchdog ends, so that it is not started for every wait.
	idleTicks = 3

	watchedBit = 1
)

type watchRequest struct {
	m    *Mutex
	next *watchRequest
}

// watch has the watchdog look at m. It reports false if none can be started: one
// started in a synctest bubble would run on its clock, and keep it from ending.
func (m *Mutex) watch(room *lockstate.Room) bool {
	if room.Watch.Add(2)&watchedBit != 0 {
		return true
	}
	if !watchdog.running.Load() && sched.InBubble() {
		return false
	}
	request := &watchRequest{m: m}
	for {
		request.next = watchdog.requests.Load()
		if watchdog.requests.CompareAndSwap(request.next, request) {
			break
		}
	}
	if watchdog.running.Load() {
		return true
	}
	if sched.InBubble() {
		return false
	}
	go runWatchdog()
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
	var wards []ward
	for idle := 0; idle < idleTicks; idle++ {
		kept := wards[:0]
		for i := range wards {
			if wards[i].check() {
				kept = append(kept, wards[i])
			}
		}
		clear(wards[len(kept):])
		wards = adopt(kept)
		tick := watchTick
		if len(wards) > 0 {
			idle = 0
		}
		if len(wards) == 1 && wards[0].quiet {
			tick = quietTick
		}
		time.Sleep(tick)
	}
}

// adopt appends the locks that have asked to be watched.
func adopt(wards []ward) []ward {
	for request := watchdog.requests.Swap(nil); request != nil; request = request.next {
		room := request.m.state.Room()
		if room.Watch.Or(watchedBit)&watchedBit == 0 {
			wards = append(wards, ward{m: request.m, room: room, wakes: room.Wakes.Load()})
		}
	}
	return wards
}

// A ward is a watched lock, as the watchdog saw it one tick ago.
type ward struct {
	m     *Mutex
	room  *lockstate.Room
	wakes uint32
	asked bool // A wake had been asked for.
	quiet bool // All is well, but the holder may be C.
	burst int  // How many the last rescue woke.
	calm  int  // Ticks since then.
}

// check rescues the waiters if they are stuck, and reports whether to keep watching.
func (w *ward) check() bool {
	watch, wakes := w.room.Watch.Load(), w.room.Wakes.Load()
	asked := atomic.LoadUint32(&w.m.state.Wanted)&lockstate.WakeParked != 0
	moved, askedBefore := wakes != w.wakes, w.asked
	w.wakes, w.asked, w.quiet = wakes, asked, false
	w.calm++

	switch parked := w.room.HasParked(); {
	case moved:
	case parked && (!asked || w.m.held() != lockstate.Locked || w.cutOffByC()):
		w.rescue()
	case parked && w.m.state.SharedWithC():
		w.quiet = true
	case askedBefore || !parked:
		// The request is a tick old, so the holder cannot miss it. Whoever
		// answers it calls the watchdog, which makes this swap fail.
		return !w.room.Watch.CompareAndSwap(watch, watch&^watchedBit)
	}
	return true
}

// cutOffByC reports whether a C holder has no way to reach the parked goroutines:
// none sleeps in the OS for them, or the one that does has overslept and so is frozen.
func (w *ward) cutOffByC() bool {
	return w.m.state.SharedWithC() &&
		(w.room.GoSleepers.Load() == 0 || sched.Now()-time.Duration(w.room.SleptAt.Load()) > maxSleep+quietTick)
}

func (w *ward) rescue() {
	if w.calm > calmTicks {
		w.burst = 0
	}
	limit := max(1, 2*w.burst)
	for w.burst, w.calm = 0, 0; w.burst < limit && w.room.WakeParked(); {
		w.burst++
	}
}
