// Package futex lets a goroutine sleep until a 32-bit word changes. It is the
// piece from which locks, latches and counters are built.
//
// A waiter loops, because a wait may end although the word has not changed:
//
//	for word.Load() == old {
//		futex.Wait(&word, old)
//	}
//
// A waker changes the word first, and then calls [Wake] or [WakeAll]. Comparing
// the word and falling asleep are one step, so that wake cannot be missed. Memory
// is ordered by the atomic operations on the word, not by these calls. No order
// of waking is promised, and a wake given to a suspended thread may be spent.
//
// # Systems
//
// Waiters sleep in futex(2) on Linux and in WaitOnAddress on Windows. Each costs a
// thread, so at most 64 do at a time (and 64 more in the Shared calls). The rest,
// and all waiters on other systems, park in Go at the cost of a goroutine. A wake
// must therefore come through this package, not from C.
//
// # Between processes
//
// The Shared calls work on a word in memory that several processes map. Waiter and
// waker must both use them. On Linux they are futex(2) without its private flag, so
// the other process can be written in any language. A Shared waiter that parks in
// Go polls: it sees another process's change after at most 100 ms, and sooner if it
// has not waited that long, but misses a wake from there that leaves the word as it was.
//
// # Tests
//
// In a testing/synctest bubble a waiter is durably blocked, as in sync.Cond.Wait,
// and timeouts follow the bubble's clock. A wake from outside the bubble takes effect
// when that clock next moves.
package futex
