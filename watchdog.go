package threadcritical

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/lockstate"
	"github.com/threadcritical/threadcritical/internal/sched"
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
	// each tick, so even a million frozen waiters are passed within 50 ms.
	watchTick = 2 * time.Millisecond

	// C cannot call the watchdog, so waiters behind a C holder are polled.
	quietTick = 20 * time.Millisecond

	// Ticks without work before the watchdog ends, so that it is not started for every wait.
	idleTicks = 5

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
		tick := quietTick
		kept := wards[:0]
		for _, w := range wards {
			if w.check() {
				kept = append(kept, w)
			}
		}
		clear(wards[len(kept):])
		wards = adopt(kept)
		for i := range wards {
			idle = 0
			if wards[i].quietSince == 0 {
				tick = watchTick
				break
			}
		}
		if len(wards) == 0 {
			tick = watchTick
		}
		time.Sleep(tick)
	}
}

// adopt appends the locks that have asked to be watched.
func adopt(wards []ward) []ward {
	for request := watchdog.requests.Swap(nil); request != nil; request = request.next {
		room := request.m.state.Room()
		if watch := room.Watch.Or(watchedBit); watch&watchedBit == 0 {
			wards = append(wards, ward{m: request.m, room: room, watch: watch | watchedBit, wakes: room.Wakes.Load(), burst: 1})
		}
	}
	return wards
}

// A ward is a watched lock, as the watchdog saw it one tick ago.
type ward struct {
	m          *Mutex
	room       *lockstate.Room
	watch      uint32
	wakes      uint32
	burst      int           // How many to wake if the lock is stuck.
	quietSince time.Duration // Since when nothing has changed behind a holder that may be C; else 0.
}

// check rescues the waiters if they are stuck, and reports whether to keep watching.
func (w *ward) check() bool {
	watch, wakes := w.room.Watch.Load(), w.room.Wakes.Load()
	called, moved := watch != w.watch, wakes != w.wakes
	quietSince, burst := w.quietSince, w.burst
	w.watch, w.wakes, w.quietSince, w.burst = watch, wakes, 0, 1

	switch parked := w.room.HasParked(); {
	case moved:
	case parked && !w.holderWillWake():
		w.rescue(burst)
	case parked && w.m.state.SharedWithC():
		// A goroutine asleep in the OS calls in after each sleep, unless it is frozen.
		if w.quietSince = quietSince; called || quietSince == 0 {
			w.quietSince = sched.Now()
		} else if sched.Now()-quietSince > 2*maxSleep {
			w.rescue(1)
		}
	case !called:
		// Any request is a tick old, so the holder cannot miss it. Whoever
		// changes that calls the watchdog, which makes this swap fail.
		return !w.room.Watch.CompareAndSwap(watch, watch&^watchedBit)
	}
	return true
}

func (w *ward) holderWillWake() bool {
	lock := &w.m.state
	return w.m.held() == lockstate.Locked && atomic.LoadUint32(&lock.Wanted)&lockstate.WakeParked != 0 &&
		(!lock.SharedWithC() || w.room.GoSleepers.Load() > 0)
}

func (w *ward) rescue(n int) {
	w.burst, w.quietSince = 2*n, 0
	for ; n > 0 && w.room.WakeParked(); n-- {
	}
	if n > 0 {
		w.burst = 1
	}
}
