//go:build lockcheck

package record

import (
	"sync"
	"weak"

	"github.com/threadcritical/threadcritical/internal/goruntime/callsite"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/race"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// A hold is one goroutine's holding of one lock. It is in a list of each, and changes only
// with both locked: first the history, and then the goroutine's shard.
type hold struct {
	step
	orderID uint32   // The history's, at the time.
	checked bool     // It passed [Check], so edges lead to it from the holds before it.
	outcome *outcome // Nil until an edge depends on it.

	owner                 *owner
	older, newer          *hold // Of the same goroutine.
	nextHolder, preceding *hold // Of the same lock.
}

// A step is a goroutine's taking of a lock.
type step struct {
	lock      weak.Pointer[history]
	address   uintptr
	goroutine int64
	mode      Mode
	handsOver bool // See [Holder].
	site      callsite.Site
}

// A line is enough of a site to reach the caller of a Mutex.
type line [4]uintptr

// A handOver is a line whose hold of a lock another goroutine has ended.
type handOver struct {
	at   line
	next *handOver
}

// An owner is a goroutine that holds something.
type owner struct {
	id     int64
	newest *hold
	next   *owner
}

// Go has no storage for each goroutine, so owners are kept by id. Goroutines that
// run at the same time rarely share a shard.
var shards [4096]shard

type shard struct {
	mu     sync.Mutex
	owners *owner

	// Kept so that taking a lock allocates nothing.
	spareOwner *owner
	spareHolds *hold
	spares     int

	_ [24]byte // To a cache line.
}

const maxSpares = 8

func shardOf(id int64) *shard { return &shards[uint64(id)%uint64(len(shards))] }

//go:norace
func (s *shard) find(id int64) *owner {
	o := s.owners
	for o != nil && o.id != id {
		o = o.next
	}
	return o
}

// push returns a new hold, which is the newest of goroutine id.
//
//go:norace
func (s *shard) push(id int64) *hold {
	o := s.find(id)
	if o == nil {
		if o, s.spareOwner = s.spareOwner, nil; o == nil {
			o = new(owner)
		}
		o.id, o.next, s.owners = id, s.owners, o
	}
	k := s.spareHolds
	if k == nil {
		k = new(hold)
	} else {
		s.spareHolds = k.older
		s.spares--
	}
	k.owner, k.older, k.newer = o, o.newest, nil
	if k.older != nil {
		k.older.newer = k
	}
	o.newest = k
	return k
}

// remove undoes push.
//
//go:norace
func (s *shard) remove(k *hold) {
	o := k.owner
	if k.older != nil {
		k.older.newer = k.newer
	}
	if k.newer != nil {
		k.newer.older = k.older
	} else if o.newest = k.older; o.newest == nil {
		link := &s.owners
		for *link != o {
			link = &(*link).next
		}
		*link = o.next
		o.next, s.spareOwner = nil, o
	}
	k.outcome, k.owner, k.newer, k.nextHolder, k.preceding = nil, nil, nil, nil, nil
	if s.spares < maxSpares {
		k.older, s.spareHolds = s.spareHolds, k
		s.spares++
	}
}

// Take records that the caller has just taken l, and whether it called [Check] first.
//
//go:norace
//go:noinline
func Take(l *lockstate.Lock, mode Mode, checked bool) {
	var site callsite.Site
	callsite.Capture(&site)
	id := goroutine.ID()
	historyOf(l).take(id, mode, checked, &site)
	if l.SharedWithC() {
		noteGlobalTaker(id)
	}
}

//go:norace
func (h *history) take(id int64, mode Mode, checked bool, site *callsite.Site) {
	lockUnseen(&h.mu)
	// A hold that excludes this one is over: C left it, or it was unlocked before it was recorded.
	for h.holds != nil && (mode != Reader || h.holds.mode != Reader) {
		h.end(h.holds, handedOver)
	}
	s := shardOf(id)
	lockUnseen(&s.mu)
	k := s.push(id)
	k.lock, k.address, k.goroutine, k.mode, k.site = h.self, h.address, id, mode, *site
	k.orderID, k.checked = h.orderID, checked
	k.handsOver = mode != Section && h.handedOverAt(site)
	if mode != Reader {
		h.nameless = 0
	}
	if k.nextHolder = h.holds; h.holds != nil {
		h.holds.preceding = k
	}
	h.holds = k
	unlockUnseen(&s.mu)
	unlockUnseen(&h.mu)
}

// Release records that the caller is about to unlock l, for itself or for another goroutine.
// If l is not held in that way it does nothing, and leaves the panic to the lock.
//
//go:norace
func Release(l *lockstate.Lock, reading bool) {
	h, id := findHistory(l), goroutine.ID()
	if h == nil {
		return
	}
	lockUnseen(&h.mu)
	switch own := h.holdOf(id); {
	case h.holds != nil && (h.holds.mode == Reader) != reading:
	case own != nil:
		h.end(own, unlockedByHolder)
	case reading:
		for ; h.holds != nil; h.nameless++ {
			h.handOver(h.holds)
		}
		h.nameless = max(h.nameless-1, 0)
	case h.holds != nil:
		h.handOver(h.holds)
	}
	unlockUnseen(&h.mu)
}

// Downgrade records that the caller is about to turn l's write lock into a read lock.
//
//go:norace
func Downgrade(l *lockstate.Lock) {
	h, id := historyOf(l), goroutine.ID()
	lockUnseen(&h.mu)
	own := h.holdOf(id)
	if own != nil {
		lockUnseen(&shardOf(id).mu)
		own.mode = Reader
		unlockUnseen(&shardOf(id).mu)
	}
	unlockUnseen(&h.mu)
	if own == nil {
		Release(l, false)
		Take(l, Reader, false)
	}
}

// handOver ends k for a goroutine that is not its own. Preconditions: h is locked.
//
//go:norace
func (h *history) handOver(k *hold) {
	if !h.handedOverAt(&k.site) {
		h.handOvers = &handOver{line(k.site[:]), h.handOvers}
	}
	h.end(k, handedOver)
}

//go:norace
func (h *history) handedOverAt(site *callsite.Site) bool {
	o := h.handOvers
	for o != nil && o.at != line(site[:]) {
		o = o.next
	}
	return o != nil
}

// end removes k. Preconditions: h is locked.
//
//go:norace
func (h *history) end(k *hold, how uint32) {
	s := shardOf(k.goroutine)
	lockUnseen(&s.mu)
	if k.outcome != nil {
		k.outcome.set(how)
		if how == handedOver {
			race.Disable()
			h.orderID = lastID.Add(1)
			race.Enable()
		}
	}
	if k.nextHolder != nil {
		k.nextHolder.preceding = k.preceding
	}
	if k.preceding != nil {
		k.preceding.nextHolder = k.nextHolder
	} else {
		h.holds = k.nextHolder
	}
	s.remove(k)
	unlockUnseen(&s.mu)
}

// holdOf returns a hold of goroutine id on the lock, or nil. Preconditions: h is locked.
//
//go:norace
func (h *history) holdOf(id int64) *hold {
	k := h.holds
	if k == nil || k.goroutine == id {
		return k
	}
	if k.nextHolder == nil {
		return nil
	}
	s := shardOf(id)
	lockUnseen(&s.mu)
	var found *hold
	if o := s.find(id); o != nil {
		// Either list may be long, and the hold would be in both.
		for own := o.newest; found == nil && own != nil && k != nil; own, k = own.older, k.nextHolder {
			if own.lock == h.self {
				found = own
			} else if k.goroutine == id {
				found = k
			}
		}
	}
	unlockUnseen(&s.mu)
	return found
}

// stepOf returns the step by which goroutine id holds the lock, if it does.
//
//go:norace
func (h *history) stepOf(id int64) (s step, held bool) {
	lockUnseen(&h.mu)
	if k := h.holdOf(id); k != nil {
		s, held = k.step, true
	}
	unlockUnseen(&h.mu)
	return s, held
}
