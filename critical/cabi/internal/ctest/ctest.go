package ctest

// #include "ctest.h"
import "C"

import (
	"runtime"
	"runtime/cgo"
	"time"

	_ "github.com/threadcritical/threadcritical/critical/cabi" // Defines the calls under test.
)

// Enter calls threadcritical_enter.
func Enter() { C.threadcritical_enter() }

// Leave calls threadcritical_leave.
func Leave() { C.threadcritical_leave() }

// Depth calls threadcritical_depth.
func Depth() int { return int(C.threadcritical_depth()) }

// A Locker takes the global section through C, keeping the goroutine on its thread meanwhile.
type Locker struct{}

// Lock calls threadcritical_enter.
func (Locker) Lock() {
	runtime.LockOSThread()
	Enter()
}

// Unlock calls threadcritical_leave.
func (Locker) Unlock() {
	Leave()
	runtime.UnlockOSThread()
}

// TryLock calls threadcritical_try_enter.
func (Locker) TryLock() bool {
	runtime.LockOSThread()
	return stayIf(C.threadcritical_try_enter())
}

// TryLockFor calls threadcritical_try_enter_for.
func (Locker) TryLockFor(d time.Duration) bool {
	runtime.LockOSThread()
	return stayIf(C.threadcritical_try_enter_for(C.int64_t(d)))
}

func stayIf(took C.bool) bool {
	if !took {
		runtime.UnlockOSThread()
	}
	return bool(took)
}

// CallHolding has C take a level, call f and leave.
func CallHolding(f func()) { C.call_back(C.uintptr_t(cgo.NewHandle(f)), true) }

//export ctestCallback
func ctestCallback(handle C.uintptr_t) {
	defer cgo.Handle(handle).Delete()
	cgo.Handle(handle).Value().(func())()
}

// ErrorSurvivesWait reports whether a wait of d fails and leaves errno, or Windows' last error, as it was.
func ErrorSurvivesWait(d time.Duration) bool { return bool(C.error_survives_wait(C.int64_t(d))) }

// Count returns the plain C variable that [StartCounting] adds to.
func Count() *int64 { return (*int64)(&C.guarded_count) }

// A Thread was started by C. Unless it is given a function, it never enters Go.
type Thread struct{ native *C.struct_native }

func start(job C.enum_job, argument int64) Thread {
	return Thread{C.native_start(job, C.int64_t(argument))}
}

// StartCounting adds one to [Count] under the section, up to n times. Its result is how many it added.
func StartCounting(n int64) Thread { return start(C.COUNT, n) }

// StartAbandoning enters the section and exits.
func StartAbandoning() Thread { return start(C.ENTER_AND_EXIT, 0) }

// StartTrying tries the section once. Its result is the depth that it then had.
func StartTrying() Thread { return start(C.TRY, 0) }

// StartWaiting is [StartTrying] with a timeout.
func StartWaiting(d time.Duration) Thread { return start(C.TRY_FOR, int64(d)) }

// StartHolding holds the section until it is stopped. Its result is 1 once it has it.
func StartHolding() Thread { return start(C.HOLD, 0) }

// StartHogging keeps leaving the section and entering at once. Its result is the number of holds.
func StartHogging() Thread { return start(C.HOG, 0) }

// StartCalling calls f.
func StartCalling(f func()) Thread { return start(C.CALL, int64(cgo.NewHandle(f))) }

// StartCallingHeld takes a level in C, calls f and leaves.
func StartCallingHeld(f func()) Thread { return start(C.CALL_HOLDING, int64(cgo.NewHandle(f))) }

// Result returns the result of t so far.
func (t Thread) Result() int64 { return int64(C.native_result(t.native)) }

// Join waits for t to end, frees it and returns its result.
func (t Thread) Join() int64 { return int64(C.native_join(t.native)) }

// Stop asks t to end, and joins it.
func (t Thread) Stop() int64 {
	C.native_stop(t.native)
	return t.Join()
}

// Freeze stops t wherever it is, with a signal or SuspendThread. t must have begun its job.
func (t Thread) Freeze() { C.native_freeze(t.native) }

// Thaw undoes Freeze.
func (t Thread) Thaw() { C.native_thaw(t.native) }
