//go:build darwin || openbsd || solaris || aix || (linux && pthread)

package threadcritical

import (
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/internal/sys/pthread"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// macOS sleeps on pthread objects, reached in libSystem without cgo: its public futex call is
// newer than the oldest release that Go supports. So do the other systems whose threads
// are pthreads (Linux's are, once cgo is in use).
//
// One mutex and condition variable for all sleepers would let a frozen sleeper
// block a waker in three ways. So each sleeper borrows a slot of its own, and:
//
//   - It may be frozen holding the mutex. A waker only ever tries the mutex.
//   - It may be frozen just after a signal, and glibc's next signal to a later
//     waiter would wait for it. A slot has one waiter, and one signal a sleep.
//   - It may be frozen as it times out, holding a lock inside the condition
//     variable. A waker does not signal a sleeper whose deadline is near or past.

const (
	// How long a waker tries a slot's mutex. A running sleeper holds it for about
	// a microsecond, so one that outlasts this is frozen or has lost its processor.
	mutexPatience = 50 * time.Microsecond

	// A sleeper this near its deadline is left to wake by itself, lest it time
	// out between the waker's look at the clock and its signal.
	deadlineMargin = 100 * time.Microsecond
)

// initCond is a variable so that tests can make it fail.
var initCond = (*pthread.Cond).Init

func osSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) {
	if s.Generation.Load() == seen && !borrowAndSleep(s, seen, limit) {
		time.Sleep(min(limit, lockstate.BlindSleep))
	}
}

// borrowAndSleep reports false if there were no pthread objects to sleep on.
func borrowAndSleep(s *lockstate.Sleep, seen uint32, limit time.Duration) bool {
	slot := borrowSlot(s)
	if slot == nil {
		return false
	}
	defer slot.State.And(^uint32(lockstate.SlotBorrowed | lockstate.SlotAsleep))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// No waker touches the mutex before SlotAsleep is set, so it is free.
	mutex, cond := slotObjects(slot)
	if !prepareSlot(slot) || !mutex.TryLock() {
		return false
	}
	defer mutex.Unlock()
	deadline := pthread.Now() + limit
	slot.Deadline.Store(int64(deadline))

	// A waker advances the generation and then looks for SlotAsleep, the reverse
	// of this order, so at least one of the two sees the other.
	slot.State.Or(lockstate.SlotAsleep)
	return s.Generation.Load() != seen || cond.WaitUntil(mutex, (*pthread.Timeout)(&slot.Timeout), deadline)
}

func borrowSlot(s *lockstate.Sleep) *lockstate.Slot {
	for i := range s.Slots {
		if slot := &s.Slots[i]; slot.State.Load() == 0 && slot.State.CompareAndSwap(0, lockstate.SlotBorrowed) {
			return slot
		}
	}
	return nil
}

func prepareSlot(slot *lockstate.Slot) bool {
	if slot.Ready != 0 {
		return true
	}
	mutex, cond := slotObjects(slot)
	if mutex.Init() != nil {
		return false
	}
	if initCond(cond) != nil {
		mutex.Destroy()
		return false
	}
	slot.Ready = 1
	return true
}

func osWake(s *lockstate.Sleep) {
	const (
		asleep     = lockstate.SlotBorrowed | lockstate.SlotAsleep
		signalling = lockstate.SlotBorrowed | lockstate.SlotSignalling
	)
	first := s.NextSlot.Load()
	for i := range uint32(len(s.Slots)) {
		index := (first + i) % uint32(len(s.Slots))
		slot := &s.Slots[index]
		if slot.State.Load() != asleep || !slot.State.CompareAndSwap(asleep, signalling) {
			continue
		}
		signalled := signalSlot(slot)
		// A sleeper that was passed over, and is still there, may get the next wake.
		if signalled || !slot.State.CompareAndSwap(signalling, asleep) {
			slot.State.And(^uint32(lockstate.SlotSignalling))
		}
		if signalled {
			s.NextSlot.Store(index + 1)
			return
		}
	}
}

// signalSlot reports false if a signal might have blocked, or come too early.
//
// Preconditions: the caller set SlotSignalling.
func signalSlot(slot *lockstate.Slot) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	mutex, cond := slotObjects(slot)
	lastChance := time.Duration(slot.Deadline.Load()) - deadlineMargin

	// The sleeper holds the mutex from before its look at the generation until it
	// is in the wait. So once the mutex has been free, a signal cannot be missed.
	for giveUp := min(pthread.Now()+mutexPatience, lastChance); !mutex.TryLock(); {
		if pthread.Now() >= giveUp {
			return false
		}
	}
	mutex.Unlock()
	if pthread.Now() >= lastChance {
		return false
	}
	cond.Signal()
	return true
}

func slotObjects(slot *lockstate.Slot) (*pthread.Mutex, *pthread.Cond) {
	return (*pthread.Mutex)(&slot.Mutex), (*pthread.Cond)(&slot.Cond)
}
