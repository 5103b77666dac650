package threadcritical

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/sched"
	"github.com/threadcritical/threadcritical/internal/testenv"
)

// The Go Playground's clock stands still while any goroutine can run, so a holder that sleeps would never wake.
func TestWaiterStopsYieldingThoughTheClockStandsStill(t *testing.T) {
	var m Mutex
	m.Lock()
	defer m.Unlock()
	c := contender{m: &m, limit: &endless, now: sched.Now() + time.Hour}
	testenv.Finishes(t, "the yields", func() { assert.False(t, c.yield()) })
}
