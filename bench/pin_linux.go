package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// pinTo keeps the calling goroutine on the nth CPU that the process may use, if there
// is one. The thread ends with the goroutine, so no other inherits the setting.
func pinTo(n int) {
	runtime.LockOSThread()
	var allowed, chosen unix.CPUSet
	must(unix.SchedGetaffinity(0, &allowed) == nil)
	for cpu, seen := 0, 0; seen < allowed.Count(); cpu++ {
		if !allowed.IsSet(cpu) {
			continue
		}
		if seen++; seen == n+1 {
			chosen.Set(cpu)
			must(unix.SchedSetaffinity(0, &chosen) == nil)
		}
	}
}
