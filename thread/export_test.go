package thread

import (
	"fmt"
	"strings"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// WaitsForResume reports whether t is asleep in unblock.
func WaitsForResume(t *Thread) bool {
	header := fmt.Sprintf("goroutine %d [chan receive", t.host.Load().goroutine)
	for stack := range strings.SplitSeq(testenv.Stacks(), "\n\n") {
		if strings.HasPrefix(stack, header) {
			return strings.Contains(stack, "(*Thread).unblock")
		}
	}
	return false
}

// Requests returns the number of suspensions asked of t, granted or not.
func Requests(t *Thread) int { return int(t.word.Load() & requestMask) }

// WaitingCalls returns the number of calls that t has not begun.
func WaitingCalls(t *Thread) int { return t.calls.length() }

// PretendStarted counts n more threads against MaxThreads.
func PretendStarted(n int32) { spawned.Add(n) }

// QueueAndCancel queues n calls on t, which is unstarted, and takes them back, latest first.
func QueueAndCancel(t *Thread, n int) {
	t.started.Store(true)
	calls := make([]call, n)
	for i := range calls {
		_ = t.enqueue(&calls[i]) // It fails only on a finished thread.
	}
	for i := n - 1; i >= 0; i-- {
		t.dequeue(&calls[i])
	}
}
