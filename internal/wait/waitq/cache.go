package waitq

import (
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// A shelf keeps what a goroutine can use for its next cancellable wait. Goroutines
// share shelves by id. sync.Pool would not do: it has a lock that a frozen waiter could hold.
type shelf struct {
	outsider atomic.Int64 // A goroutine that is in no bubble.
	bell     atomic.Pointer[bell]
	_        [48]byte // To a cache line.
}

var shelves [256]shelf

func shelfOf(id int64) *shelf { return &shelves[uint64(id)%uint64(len(shelves))] }

// InBubble is [sched.InBubble], which it mostly saves from reading the clock.
func InBubble() bool {
	id := goroutine.ID()
	outsider := &shelfOf(id).outsider
	if outsider.Load() == id {
		return false
	}
	if sched.InBubble() {
		return true
	}
	outsider.Store(id)
	return false
}

// A bell lets a select wait for a wake. It never belongs to a bubble.
type bell struct {
	ring chan struct{} // Has room for the one wake, so a waker never waits.
	home *shelf

	// Of the latest waits.
	done    <-chan struct{}
	repeats int
	lease   *lease
}

// Preconditions: the caller is in no bubble.
func takeBell() *bell {
	home := shelfOf(goroutine.ID())
	if b := home.bell.Swap(nil); b != nil {
		return b
	}
	return &bell{ring: make(chan struct{}, 1), home: home}
}

// Preconditions: nobody will ring b, and it is empty.
func (b *bell) giveBack() { b.home.bell.Store(b) }
