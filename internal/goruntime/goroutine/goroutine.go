// Package goroutine names the calling goroutine. Ids are positive and never reused.
package goroutine

import (
	"runtime"
	"sync/atomic"

	"github.com/petermattis/goid"
)

// goid reads the id at a fixed offset in a runtime structure, which a new Go
// release may move. So it is checked against the id in a stack dump at first use.
const (
	unchecked = iota
	trusted
	distrusted
)

var verdict atomic.Uint32

// ID returns the id of the calling goroutine.
func ID() int64 {
	if Trusted() {
		return goid.Get()
	}
	return checkedID(goid.Get)
}

// Trusted reports whether [Unchecked] is known to be right. With it, a fast
// path can have both inlined, which [ID] is too large for.
func Trusted() bool { return verdict.Load() == trusted }

// Doubt is 0 exactly when [Trusted] is true.
func Doubt() uint32 { return verdict.Load() ^ trusted }

// Unchecked returns what [ID] returns, provided that [Trusted] is true.
func Unchecked() int64 { return goid.Get() }

func checkedID(fast func() int64) int64 {
	id := fromStackDump()
	if verdict.Load() == unchecked {
		// The caller is often goroutine 1, which a wrong field could hold by chance.
		agreesElsewhere := make(chan bool, 1)
		go func() { agreesElsewhere <- fast() == fromStackDump() }()
		if <-agreesElsewhere && fast() == id {
			verdict.Store(trusted)
		} else {
			verdict.Store(distrusted)
		}
	}
	return id
}

func fromStackDump() int64 {
	var header [64]byte
	return goid.ExtractGID(header[:runtime.Stack(header[:], false)])
}
