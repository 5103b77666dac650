package waitq

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestBubbleOutlastsAWakerOutsideThatStallsPastTheLimit(t *testing.T) {
	w, chosen := NewWaiter(), make(chan struct{})
	waker := testenv.Go(func() {
		testenv.Eventually(t, "the waiter to park", func() bool { return w.state.Load() != awake })
		handle := w.state.Swap(uintptr(Woken)) // The first half of end.
		close(chosen)
		testenv.Eventually(t, "both callbacks to hold the bubble", func() bool {
			return strings.Count(testenv.Stacks(), "parkUntil.func") == 2
		})
		sched.Ready(handle)
	})
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { <-chosen }() // Stops the clock until then.
		limit := Until(ctx)
		limit = limit.Within(time.Second)
		assert.Equal(t, Woken, w.Sleep(&limit))
	})
	<-waker
}
