package locktest

import (
	"testing"

	"github.com/threadcritical/threadcritical/internal/wait/record"
)

// SkipUnderLockcheck skips a test of something that the lockcheck build does not promise.
func SkipUnderLockcheck(tb testing.TB, because string) {
	tb.Helper()
	if record.Checking {
		tb.Skip("with the lockcheck tag, " + because)
	}
}
