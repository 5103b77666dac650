// Package sched is the only door to Go's scheduler: spinning, yielding, the
// monotonic clock, and parking a goroutine. Outside -race builds, it links only to
// names that the runtime has marked as kept for outside users.
package sched

import (
	"runtime"
	"time"
	_ "unsafe" // for go:linkname
)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:linkname procyield runtime.procyield
func procyield(cycles uint32)

//go:linkname canSpin sync.runtime_canSpin
func canSpin(attempt int) bool

//go:linkname goyield runtime.goyield
func goyield()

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

// Yield runs the goroutines queued on this P, starting with the one most
// recently readied, and then returns.
func Yield() { goyield() }

// InBubble reports whether the caller runs inside a testing/synctest bubble,
// the one place where the time has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the very reading that is compared here.
}
