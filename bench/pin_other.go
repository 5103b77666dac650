//go:build !linux

package main

import "runtime"

// pinTo gives the calling goroutine a thread, and leaves the choice of CPU to the system.
func pinTo(int) { runtime.LockOSThread() }
