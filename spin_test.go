package threadcritical

import (
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The Go Playground's clock stands still while any goroutine can run, so a holder that sleeps would never wake.
func TestWaiterStopsYieldingThoughTheClockStandsStill(t *testing.T) {
	var m Mutex
	m.Lock()
	defer m.Unlock()
	c := contender{m: &m, limit: &endless, now: sched.Now() + time.Hour}
	testenv.Finishes(t, "the yields", func() { assert.False(t, c.yield()) })
}

func TestOnlyAWaiterBoundForTheOSHoldsBackAfterAWake(t *testing.T) {
	global := &contender{m: (*Mutex)(unsafe.Pointer(&lockstate.GlobalSection().Section.Lock)), limit: &endless, answering: true}
	woke := time.Duration(global.m.state.Room().WokeAt.Load())
	assert.True(t, global.wouldRushHolder(woke+time.Microsecond))
	assert.False(t, global.wouldRushHolder(woke+osSwitch))
	assert.False(t, (&contender{m: new(Mutex), limit: &endless}).wouldRushHolder(0))
}
