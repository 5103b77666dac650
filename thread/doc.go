// Package thread gives a function an OS thread of its own, and lets others call
// into that thread, suspend it, interrupt it and list it.
//
// # Suspension
//
// Nothing is frozen by force: in a live Go program that would hang the next garbage
// collection. A thread stops at [Thread.Safepoint], and counts as stopped at once while it is
//
//   - inside [Thread.Blocking];
//   - waiting for a lock, condition or event of this module;
//   - waiting in Join, Call, Serve or Suspend.
//
// A suspended thread does not come out of any of these, and a waiter takes nothing
// while suspended. So the holder of a lock can always suspend a contender for it.
// A thread stopped at a safe point keeps the locks it holds: take the lock, then suspend.
//
// What a thread did before it stopped happens before Suspend returns, and what
// the suspender did before Resume happens before the thread goes on.
//
// # Systems
//
// Whatever a system cannot do returns an error that wraps [errors.ErrUnsupported].
// The package uses cgo, where it is enabled, only to choose a native stack size.
package thread
