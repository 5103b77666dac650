// Package cabi shares the global section of package critical with C. Import it for
// that effect alone:
//
//	import _ "github.com/threadcritical/threadcritical/critical/cabi"
//
// C then takes the very lock that critical.Enter takes, through the calls in
// threadcritical.h, which the command "threadcritical header" writes out. They work
// from the first constructor, before Go's runtime has started, and on any thread.
//
// With this package linked, the section belongs to an OS thread, not a goroutine.
// Levels taken in C and in Go add up to one depth, and a goroutine stays locked to its
// thread while it holds a level that it entered from Go. A goroutine that returns from
// C with a level that C took must have called [runtime.LockOSThread] itself.
//
// Without cgo there is no C to share with, and the import has no effect.
// docs/early-init.md has the promises and the limits.
package cabi

import _ "github.com/threadcritical/threadcritical/critical/cabi/internal/cbridge" // Links the C side.
