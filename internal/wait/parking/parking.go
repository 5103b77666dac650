// Package parking is a futex for goroutines: it parks them by address, in Go, on
// any system. Like the queues that it is made of, it has no lock.
package parking

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

// Wait parks the caller through sleep, one of the Sleep methods of a waiter, if
// *word == old. It reports whether a wake reached it or the word differed.
func Wait(word *atomic.Uint32, old uint32, limit *waitq.Limit, sleep func(*waitq.Waiter, *waitq.Limit) waitq.Outcome) bool {
	queue := addUsers(word, +1)
	defer addUsers(word, -1)
	waiter := waitq.NewSharedWaiter()
	queue.Push(waiter)
	// A waker changes the word and then looks for the queue, the reverse of this order.
	if word.Load() != old {
		waiter.Withdraw()
		return true
	}
	return sleep(waiter, limit) != waitq.Withdrawn
}

// Wake wakes up to n of those parked on word, longest first, and returns how many
// it woke. It does not read the word.
func Wake(word *atomic.Uint32, n int) (woken int) {
	entries, i := find(bucketOf(word).Load(), word)
	// Stopping at the present number keeps a large n from chasing those who wait again.
	for i >= 0 && woken < min(n, entries[i].users) && entries[i].queue.Wake(waitq.Woken) {
		woken++
	}
	return woken
}

// An entry exists for as long as anyone is in Wait on its word.
type entry struct {
	word  *atomic.Uint32
	queue *waitq.Queue
	users int
}

// A bucket's entries never change: an update swaps in a copy. 4,096 buckets take
// 32 KiB, and keep a copy to about 25 entries with 100,000 words waited on.
const bucketBits = 12

var buckets [1 << bucketBits]atomic.Pointer[[]entry]

func bucketOf(word *atomic.Uint32) *atomic.Pointer[[]entry] {
	const goldenRatio = 0x9E3779B97F4A7C15 // Spreads addresses of any stride.
	return &buckets[uint64(uintptr(unsafe.Pointer(word)))*goldenRatio>>(64-bucketBits)]
}

// find returns the entries in list, and the index of word's or -1.
func find(list *[]entry, word *atomic.Uint32) ([]entry, int) {
	if list == nil {
		return nil, -1
	}
	return *list, slices.IndexFunc(*list, func(e entry) bool { return e.word == word })
}

// addUsers changes the number of users of word's queue, and returns the queue.
func addUsers(word *atomic.Uint32, change int) *waitq.Queue {
	for bucket := bucketOf(word); ; {
		list := bucket.Load()
		entries, i := find(list, word)
		entries = slices.Clone(entries)
		if i < 0 {
			i = len(entries)
			entries = append(entries, entry{word: word, queue: new(waitq.Queue)})
		}
		queue := entries[i].queue
		if entries[i].users += change; entries[i].users == 0 {
			entries = slices.Delete(entries, i, i+1)
		}
		next := &entries
		if len(entries) == 0 {
			next = nil
		}
		if bucket.CompareAndSwap(list, next) {
			return queue
		}
	}
}
