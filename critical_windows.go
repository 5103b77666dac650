package threadcritical

import (
	"time"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// newEvent is a variable so that tests can make it fail.
var newEvent = kernel.NewEvent

// osSleep sleeps on an auto-reset Event, which the first sleeper creates.
//
// The Event is published before the generation is read. So a waker either finds
// the Event, which stays set until a sleeper takes it, or has already advanced the
// generation. Two wakes that find nobody asleep yet merge into one.
func osSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) {
	event := sleepEvent(s)
	if s.Generation.Load() == seen && (event == 0 || !event.Wait(limit)) {
		time.Sleep(min(limit, lockstate.BlindSleep))
	}
}

// osWake sets the Event. It is never closed, so it outlives every wake.
func osWake(s *lockstate.Sleep) {
	if event := kernel.Event(s.Handle.Load()); event != 0 {
		event.Set()
	}
}

// sleepEvent returns the Event of s, or 0 if none can be created just now.
// Threads that race to create it wait for nobody: the losers close their own.
func sleepEvent(s *lockstate.Sleep) kernel.Event {
	if s.Handle.Load() == 0 {
		if event := newEvent(); event != 0 && !s.Handle.CompareAndSwap(0, uintptr(event)) {
			event.Close()
		}
	}
	return kernel.Event(s.Handle.Load())
}
