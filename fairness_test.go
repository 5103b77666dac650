package threadcritical

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// wokenWaiter returns a waiter that went to sleep at slept, and runs only now, after a last wake at woke.
func wokenWaiter(slept, woke time.Duration) *contender {
	c := &contender{room: new(lockstate.Room), since: slept, now: slept, answering: true}
	c.room.WokeAt.Store(int64(woke))
	c.noteWake()
	return c
}

func TestWaiterThatWaitedATimeSliceAfterItsWakeHasTheNextTurn(t *testing.T) {
	const slice = 20 * time.Millisecond
	slept := sched.Now() - slice
	c := wokenWaiter(slept, slept+time.Microsecond)
	assert.LessOrEqual(t, c.reserveAt(lost), c.now)
}

func TestWakeFromBeforeItsSleepDoesNotAgeAWaiter(t *testing.T) {
	slept := sched.Now() - time.Millisecond
	c := wokenWaiter(slept, slept-time.Millisecond)
	assert.Greater(t, c.reserveAt(lost), c.now)
}
