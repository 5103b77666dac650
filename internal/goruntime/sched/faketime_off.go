//go:build !faketime

package sched

// FakeTime is false: the clock runs by itself.
const FakeTime = false
