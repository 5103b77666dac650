package ctest

// #include "../csource/threadcritical_state.h"
import "C"

import "reflect"

// The shared types as the C compiler lays them out.
var (
	StateType  = reflect.TypeFor[C.struct_tc_state]()
	ThreadType = reflect.TypeFor[C.struct_tc_thread]()
)

// The constants of the C side.
const (
	Free, Locked, Reserved                   = C.TC_FREE, C.TC_LOCKED, C.TC_RESERVED
	WakeParked, WakeSleeper, Claim           = C.TC_WAKE_PARKED, C.TC_WAKE_SLEEPER, C.TC_CLAIM
	SlotBorrowed, SlotAsleep, SlotSignalling = C.TC_SLOT_BORROWED, C.TC_SLOT_ASLEEP, C.TC_SLOT_SIGNALLING
	ByThread, MaxDepth, BlindSleep           = C.TC_BY_THREAD, C.TC_MAX_DEPTH, C.TC_BLIND_SLEEP
)
