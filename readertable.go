package threadcritical

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// Readers that collide spread out over a table of counts, one to a cache line. Only the sum
// means anything: stacks move, and any goroutine may unlock. A writer gathers the table back
// into the lock's word and drops it, by steps that anyone can repeat if that writer is frozen.
const (
	slotsPerP = 4
	maxSlots  = 64

	// A table pays for itself if it serves this many reads. One that does not delays the next by up to
	// tablePenalty, and one that does earns that back, so a lock that is often written makes few.
	tableBreakEven = 400
	tablePenalty   = time.Millisecond
	maxTableCredit = 10 * tablePenalty

	// Only a lost compare-and-swap shows a reader a collision, so it sees fewer than a writer does.
	hotReaderGap = 2 * hotGap

	collisionsPerShuffle = 32

	oneRead    = 1 << 32 // A slot's upper half counts the reads that it has served.
	slotSealed = 1       // The count will never change again.
	oneInSlot  = 2
	slotFull   = maxReaders / maxSlots / 2 * oneInSlot
	slotClosed = slotSealed | slotFull
)

type readerTable struct {
	// An odd number that sends stacks to slots. It is 0 until the lock has the spread bit.
	multiplier atomic.Uint32
	shift      uint32
	slots      []readerSlot

	owner uintptr // The lock's address, since a copy of an idle lock has the same table pointer.

	// One for the lock until the table has been gathered, and one for each call in gather. The lock can get
	// no other table before this falls to 0, so a stalled gatherer cannot clear a later table's spread bit.
	users lockstate.Refs
}

type readerSlot struct {
	count atomic.Uint64
	_     [56]byte
}

// openTable returns the table that readers may use, or nil.
func (rw *RWMutex) openTable() *readerTable {
	if race.Enabled {
		return nil // The detector would take the table's publication for an order among readers.
	}
	if t := rw.table.Load(); t != nil && t.owner == uintptr(unsafe.Pointer(rw)) {
		return t
	}
	return nil
}

func (rw *RWMutex) newTable() *readerTable {
	order := bits.Len(uint(min(slotsPerP*runtime.GOMAXPROCS(0), maxSlots) - 1))
	t := &readerTable{shift: uint32(32 - order), slots: make([]readerSlot, 1<<order), owner: uintptr(unsafe.Pointer(rw))}
	t.users.Store(1)
	return t
}

func (t *readerTable) own() *readerSlot {
	return &t.slots[uint32(stackHash())*t.multiplier.Load()>>(t.shift&31)]
}

// tryEnter counts the caller in its slot, and reports whether it could at the first attempt.
func (t *readerTable) tryEnter() bool {
	slot := t.own()
	n := slot.count.Load()
	return n&slotClosed == 0 && t.multiplier.Load() != 0 && slot.count.CompareAndSwap(n, n+oneInSlot+oneRead)
}

// enter persists where tryEnter collides, and now and then sends every stack to another slot.
func (t *readerTable) enter() bool {
	for !t.tryEnter() {
		if t.multiplier.Load() == 0 || t.own().count.Load()&slotClosed != 0 {
			return false
		}
		if rand.N(collisionsPerShuffle) == 0 {
			t.shuffle()
		}
	}
	return true
}

func (t *readerTable) shuffle() { t.multiplier.Store(rand.Uint32() | 1) }

// leave takes a reader out of s, and reports whether it could. No count goes below zero,
// so a surplus RUnlock is caught at once.
func (s *readerSlot) leave() bool {
	for n := s.count.Load(); uint32(n) != 0 && n&slotSealed == 0; n = s.count.Load() {
		if s.count.CompareAndSwap(n, n-oneInSlot) {
			return true
		}
	}
	return false
}

func (s *readerSlot) occupied() bool { return uint32(s.count.Load()) >= oneInSlot }

// inTable reports whether found is true of some slot. If not, the readers may merely have moved
// while it looked, so it gathers them where the caller can tell for certain.
func (rw *RWMutex) inTable(found func(*readerSlot) bool) bool {
	if t := rw.openTable(); t != nil {
		for i := range t.slots {
			if found(&t.slots[i]) {
				return true
			}
		}
	}
	rw.gather()
	return false
}

// nextTables holds the time from which a lock may have a table. Locks share entries by
// address, so that an idle one keeps no trace. A mix-up costs a table too many or too few.
var nextTables [256]atomic.Int64

func (rw *RWMutex) nextTable() *atomic.Int64 {
	return &nextTables[uint32(uintptr(unsafe.Pointer(rw)))*goldenRatio>>24]
}

// collided is called by a reader that has lost a race for the word. It reports whether a table is
// due. If not, readers that keep colliding are quicker one at a time, as writers are.
func (rw *RWMutex) collided(mayNap bool) (wantsTable bool) {
	if race.Enabled {
		return false
	}
	now := sched.Now()
	if int64(now) >= rw.nextTable().Load() {
		return true
	}
	history := ownHistory()
	if mayNap && history.collide(&rw.m, now, hotReaderGap) {
		sched.Nap()
		now = sched.Now()
	}
	history.tried(now)
	return false
}

// account sets when rw may have its next table, from the reads that the last one served.
func (rw *RWMutex) account(reads uint64) {
	next := rw.nextTable()
	due := max(time.Duration(next.Load()), sched.Now()-maxTableCredit)
	next.Store(int64(due + tablePenalty - time.Duration(reads)*(tablePenalty/tableBreakEven)))
}

// spreadOut gives rw a table, unless a writer waits. Preconditions: the caller is a reader.
func (rw *RWMutex) spreadOut() {
	t := rw.newTable()
	if !rw.table.CompareAndSwap(nil, t) {
		return
	}
	for held := rw.m.held(); held >= oneReader && held&awaited == 0; held = rw.m.held() {
		if rw.m.move(held, held|spread) {
			t.shuffle()
			return
		}
	}
	rw.letGo(t)
}

// gather seals the table, if there is one, and moves its readers to the lock's word.
func (rw *RWMutex) gather() {
	if race.Enabled {
		return
	}
	t := rw.table.Load()
	for ; t != nil && (t != rw.openTable() || !t.users.TryAdd()); t = rw.table.Load() {
		if rw.m.held()&spread == 0 {
			return
		}
		// If t is still there, rw is a copy of an idle lock, and has no readers in it.
		rw.table.CompareAndSwap(t, rw.newTable())
	}
	if t == nil {
		return
	}
	defer rw.letGo(t)
	if rw.m.held()&spread == 0 {
		return
	}
	readers, reads := uint32(0), uint64(0)
	for i := range t.slots {
		n := t.slots[i].count.Or(slotSealed)
		readers, reads = readers+uint32(n)/oneInSlot, reads+n/oneRead
	}
	for held := rw.m.held(); held&spread != 0; held = rw.m.held() {
		if rw.m.move(held, held-spread+readers*oneReader) {
			rw.account(reads)
			rw.letGo(t)
		}
	}
}

func (rw *RWMutex) letGo(t *readerTable) {
	if t.users.Add(-1) == 0 {
		rw.table.CompareAndSwap(t, nil)
	}
}
