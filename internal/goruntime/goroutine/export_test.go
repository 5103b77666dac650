package goroutine

import (
	"testing"
)

// CheckAgainst starts afresh, as if fast were the fast way to get an id, until the test ends.
func CheckAgainst(t *testing.T, fast func() int64) int64 {
	verdict.Store(unchecked)
	t.Cleanup(func() { verdict.Store(unchecked) })
	return checkedID(fast)
}
