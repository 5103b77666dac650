// Package managed lets the slow paths of the locks tell package thread that one
// of its threads is waiting, without importing it.
package managed

import "sync/atomic"

// A Thread is a thread that can be suspended at safe points.
type Thread interface {
	// Block marks the calling thread as stopped, just before it sleeps. It never waits.
	Block()
	// Unblock undoes Block, first waiting for as long as the thread is suspended.
	// A waiter calls it before every attempt to take what it waits for.
	Unblock()
	// Suspended reports whether a suspension is in force or has been asked for.
	// Any goroutine may call it. It never waits.
	Suspended() bool
}

var finder atomic.Pointer[func() Thread]

// SetFinder installs the function behind [Current]. Waiters run find, so it must
// take no lock, and must return a nil interface on an ordinary goroutine.
func SetFinder(find func() Thread) { finder.Store(&find) }

// Current returns the caller's thread, or nil on an ordinary goroutine.
func Current() Thread {
	if find := finder.Load(); find != nil {
		return (*find)()
	}
	return nil
}
