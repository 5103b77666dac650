package ctest

// #include "../../../../internal/cside/csource/threadcritical_state.h"
import "C"

import (
	"reflect"

	_ "github.com/threadcritical/threadcritical/internal/cside/csource" // Has this package rebuilt when the headers change.
)

// The shared types as the C compiler lays them out.
var (
	StateType  = reflect.TypeFor[C.struct_tc_state]()
	ThreadType = reflect.TypeFor[C.struct_tc_thread]()
)

// The constants of the C side.
const (
	Free, Locked, Reserved                   = C.TCRIT_FREE, C.TCRIT_LOCKED, C.TCRIT_RESERVED
	WakeParked, WakeSleeper, Claim           = C.TCRIT_WAKE_PARKED, C.TCRIT_WAKE_SLEEPER, C.TCRIT_CLAIM
	SlotBorrowed, SlotAsleep, SlotSignalling = C.TCRIT_SLOT_BORROWED, C.TCRIT_SLOT_ASLEEP, C.TCRIT_SLOT_SIGNALLING
	ByThread, MaxDepth, BlindSleep           = C.TCRIT_BY_THREAD, C.TCRIT_MAX_DEPTH, C.TCRIT_BLIND_SLEEP
)
