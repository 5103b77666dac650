//go:build faketime

package sched

// FakeTime is true where, as in the Go Playground, the clock stands still while any
// goroutine runs or is in a system call. A waiter must then neither spin by it nor sleep in the OS.
const FakeTime = true
