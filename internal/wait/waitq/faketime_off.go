//go:build !faketime

package waitq

// FakeTime is false: the clock runs by itself.
const FakeTime = false
