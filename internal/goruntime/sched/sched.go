// Package sched is what the locks ask of Go's scheduler: the real clock, when and how
// to spin, and which synctest bubble a goroutine is in. It links only to names that the
// runtime has marked as kept for outside users.
package sched

import (
	"bytes"
	"runtime"
	"strconv"
	"time"
	_ "unsafe" // for go:linkname
)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:linkname procyield runtime.procyield
func procyield(cycles uint32)

//go:linkname canSpin sync.runtime_canSpin
func canSpin(attempt int) bool

// Now reads the real monotonic clock, even inside a synctest bubble.
func Now() time.Duration { return time.Duration(nanotime()) }

// CanSpin reports whether spinning can pay: another P is running, and this one
// has nothing else to do.
func CanSpin() bool { return canSpin(0) }

// Pause keeps the processor idle for roughly d, without touching memory.
func Pause(d time.Duration) {
	// arm64 counts nanoseconds. Elsewhere the unit is one pause instruction,
	// which takes 10 to 50 ns on current x86 cores.
	if runtime.GOARCH != "arm64" {
		d /= 25
	}
	procyield(uint32(max(d, 1)))
}

// InBubble reports whether the caller runs inside a testing/synctest bubble,
// the one place where the time has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the very reading that is compared here.
}

// Bubble returns the number of the caller's synctest bubble, or 0 outside one.
// Only a stack dump shows it, so inside a bubble this takes microseconds.
func Bubble() uint32 {
	if !InBubble() {
		return 0
	}
	dump := make([]byte, 128)
	_, number, _ := bytes.Cut(dump[:runtime.Stack(dump, false)], []byte("synctest bubble "))
	id, _ := strconv.Atoi(string(number[:len(number)-len(bytes.TrimLeft(number, "0123456789"))]))
	return uint32(id)
}
