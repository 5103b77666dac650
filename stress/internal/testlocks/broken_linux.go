package testlocks

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/stress"
)

var brokenOnThisSystem = []Specimen{{Name: "cut-by-signal", New: of[cutBySignal], Breaks: stress.Signals}}

// cutBySignal counts each of its naps in full, though a signal may have ended it.
type cutBySignal struct{ yielding }

func (l *cutBySignal) TryLockFor(d time.Duration) bool {
	const nap = 10 * time.Millisecond
	for ; !l.TryLock(); d -= nap {
		if d <= 0 {
			return false
		}
		length := unix.NsecToTimespec(int64(min(d, nap)))
		_ = unix.Nanosleep(&length, nil)
	}
	return true
}
