package threadcritical

import (
	"math"
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// A writer holds an RWMutex as it would a Mutex. Otherwise the Held word has these too:
const (
	closed    = 4  // A writer waits, so new readers stand back.
	awaited   = 8  // The last reader to leave must answer the requests in Wanted.
	spread    = 16 // There may be more readers in the table. Never with the two above.
	oneReader = 32

	// With all that a table can hold, this many still fit in the word.
	maxReaders = 1 << 26
)

// A reader gets in by one compare-and-swap: one that counted itself in and then backed out
// could be frozen in between. A waiting writer owns nothing either. All it leaves is the
// closed bit, which lapses once the lock is vacant and no woken waiter is on its way.
//
// Readers order nothing among themselves, so their steps are hidden from the race detector.
// It is told instead that they come after the last writer, and before the next.

// A standing is how far a reader may ignore the waiters that it would overtake.
type standing uint8

const (
	newcomer standing = iota // Stands back from a closed or reserved lock.
	trying                   // Enters a vacant lock anyway, since the waiter that it is kept for may be frozen.
	admitted                 // Has waited its turn, and stands back only from a writer that holds the lock.
)

// read takes rw for reading if the reader's standing allows, and reports whether it did.
func (rw *RWMutex) read(as standing) bool {
	if t := rw.openTable(); t != nil && t.enter() {
		return true
	}
	race.Disable()
	for wantsTable := false; ; wantsTable = wantsTable || rw.collided(as == newcomer) {
		held := rw.m.held()
		next := held + oneReader
		switch {
		case vacant(held) && (held == lockstate.Free || as != newcomer):
			next = oneReader
		case held == lockstate.Locked || held&(closed|lockstate.Reserved) != 0 && as != admitted:
			race.Enable()
			return false
		case held >= maxReaders*oneReader:
			race.Enable()
			panic("threadcritical: RWMutex.RLock would overflow the number of readers")
		}
		if rw.m.move(held, next) {
			race.Enable()
			race.Acquire(&rw.m.state.Held)
			if wantsTable && rw.table.Load() == nil {
				rw.spreadOut()
			}
			return true
		}
	}
}

//go:noinline
func (rw *RWMutex) rUnlockSlow() {
	if t := rw.openTable(); t != nil && t.own().leave() {
		return
	}
	race.Release(&rw.table)
	race.Disable()
	for {
		held := rw.m.held()
		next := held - oneReader
		last := next < oneReader && next&awaited != 0
		if last {
			next &^= awaited
		}
		switch {
		case held >= oneReader && rw.m.move(held, next):
			race.Enable()
			if last {
				rw.m.answerRequests(writersFirst)
			}
			return
		case held >= oneReader:
		case held&spread == 0:
			race.Enable()
			panic("threadcritical: RWMutex.RUnlock of a lock that is not locked for reading")
		case rw.inTable((*readerSlot).leave):
			return
		}
	}
}

func (rw *RWMutex) hasReader() bool {
	for {
		if held := rw.m.held(); held >= oneReader || held&spread == 0 {
			return held >= oneReader
		}
		if rw.inTable((*readerSlot).occupied) {
			return true
		}
	}
}

// write takes rw for a writer that will wait. If it reports false, a writer holds
// rw, or it is reserved, or it is closed to all but the readers inside.
func (rw *RWMutex) write(evenIfReserved bool) bool {
	for !rw.m.take(evenIfReserved) {
		switch held := rw.m.held(); {
		case held&spread != 0:
			rw.gather()
		case vacant(held) && evenIfReserved:
		case held&(lockstate.Locked|lockstate.Reserved|closed) != 0:
			return false
		case held >= oneReader:
			race.Disable()
			rw.m.move(held, held|closed|awaited)
			race.Enable()
		}
	}
	return true
}

// reopen lets in the readers behind a writer that gives up, unless another writer is parked.
// One that is awake closes the lock again by itself.
func (rw *RWMutex) reopen() {
	if room := rw.m.state.Room(); room != nil && !room.Back.Empty() {
		return
	}
	held := rw.m.held()
	for held&closed != 0 && !rw.m.move(held, held&^closed) {
		held = rw.m.held()
	}
	// A waiter joins the queue and then looks at closed, the reverse of this order.
	if room := rw.m.state.Room(); held&closed != 0 && room != nil && room.HasParked() {
		go func() { // As in wakeFromWaiter.
			// A writer in Front has waited longer than the readers. One that is in Back by now has not.
			if room.Front.Empty() {
				nudgeReaders(room)
			}
			wakeOne(room, writersFirst)
		}()
	}
}

// admitReaders is called by a woken reader once it is inside. It lets in the other readers,
// and wakes a writer, who will close the lock to any that come later.
func (rw *RWMutex) admitReaders(room *lockstate.Room, starved bool) {
	atomic.StoreUint32(&rw.m.state.Wanted, 0) // These wakes answer every request so far.
	nudged := nudgeReaders(room)
	wakeOne(room, writersFirst)
	// If the caller left before the others ran, that writer would send them back to sleep.
	// So when they are starved, it stays for as long as they keep coming in.
	for waiting := int32(math.MaxInt32); nudged && starved && room.Users.Load() < waiting; runtime.Gosched() {
		waiting = room.Users.Load()
	}
}

// nudgeReaders gives every parked reader its turn, and reports whether there was one.
func nudgeReaders(room *lockstate.Room) (nudged bool) {
	// Counted, so as not to chase readers that come back.
	for n := room.Users.Load(); n > 0 && room.Readers.Wake(waitq.Nudged); n-- {
		nudged = true
	}
	return nudged
}
