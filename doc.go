// Package threadcritical provides a [Mutex], an [RWMutex] and a [Cond] that drop in
// for those of package sync. Their waits can time out or be cancelled, and they
// keep working while their waiters are suspended.
//
// For a reentrant lock, and for the one global section, see package
// [github.com/threadcritical/threadcritical/critical].
//
// # The suspend guarantee
//
// Suppose that threads waiting for a lock are frozen for good, at any
// instruction, while another thread holds it. Then the holder's Unlock returns, a
// running thread can take the free lock, and the other waiters get it within
// 100 ms, given an idle P. A waiter that is resumed goes on as normal. If the holder
// is frozen, timed and cancellable waits still end on time.
//
// Go sets limits on this, for any lock. A thread frozen inside the runtime, or
// inside the caller's context, can stall others. A frozen thread that has a P keeps
// it, which blocks the next garbage collection. So a live program should suspend
// threads through package [github.com/threadcritical/threadcritical/thread].
//
// # Early use
//
// Nothing needs setting up: every zero value works from the variable initialisers
// of any package. Importing this package starts no goroutine and needs no cgo.
package threadcritical
