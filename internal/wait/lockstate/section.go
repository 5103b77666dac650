package lockstate

import (
	"math"
	"sync/atomic"
)

// MaxDepth is the most levels that one owner can hold.
const MaxDepth = math.MaxInt32

// ByThread, in [Section.Flags], says that the owner is an OS thread. It is set from the start, or never.
const ByThread = 1

// A Section is the state of a reentrant lock. Only the holder of Lock writes
// owner and extra, so whoever reads its own id there is the holder.
type Section struct {
	Lock  Lock
	owner atomic.Int64  // A goroutine id, or a thread identity; 0 for nobody.
	extra atomic.Uint32 // Levels beyond the first, so that the first costs no store.
	Flags atomic.Uint32
}

// Owner returns the identity of the holder, or 0.
func (s *Section) Owner() int64 { return s.owner.Load() }

// OwnerWord returns the word that [Section.Owner] reads.
func (s *Section) OwnerWord() *atomic.Int64 { return &s.owner }

// Extra returns the number of levels held beyond the first.
func (s *Section) Extra() uint32 { return s.extra.Load() }

// Holder returns the identity of the holder and its depth, or zeros. Anyone may
// call it; if the section is changing hands, the two may not belong together.
func (s *Section) Holder() (owner int64, depth int) {
	if owner = s.Owner(); owner == 0 {
		return 0, 0
	}
	return owner, int(s.Extra()) + 1
}
