//go:build lockcheck

package threadcritical

import (
	"context"
	"time"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

// In this build each call tells package record what it does. A hold is recorded after
// the lock is taken and ended before it is released, so whoever is on record does hold it.
const checking = true

type mutexState = record.MutexState

func (c *contender) checkedWait() {
	if record.Check(&c.m.state.Lock, c.mode()) {
		defer record.ReportIfStuck(&c.m.state.Lock, c.mode())()
	}
	if !c.try() {
		c.observed(func() { c.wait() })
	}
	c.noteTaken(true)
}

func (c *contender) checkedWaitFor(d time.Duration) (took bool) {
	if d <= 0 {
		took = c.tryOnce()
	} else if took = c.try(); !took {
		c.observed(func() { took = c.waitFor(d) })
	}
	if took {
		c.noteTaken(false)
	}
	return took
}

func (c *contender) checkedWaitContext(ctx context.Context) error {
	err := ctx.Err()
	if _, forSection := ctx.(*lockstate.Request); forSection && err == nil {
		return c.waitContext(ctx) // A Section keeps its own record.
	}
	if err == nil && !c.try() {
		c.observed(func() { err = c.waitContext(ctx) })
	}
	if err == nil {
		c.noteTaken(false)
	}
	return err
}

func (c *contender) mode() record.Mode {
	switch {
	case c.reading:
		return record.Reader
	case c.rw != nil:
		return record.Writer
	}
	return record.Mutex
}

// observed lists the caller as a waiter if wait comes to a sleep.
func (c *contender) observed(wait func()) {
	observer := &record.Observer{Lock: &c.m.state.Lock, Mode: c.mode()}
	c.observer = observer
	defer observer.End()
	wait()
}

func (c *contender) noteTaken(checked bool) {
	if c.mode() == record.Writer {
		c.rw.afterReaders(true)
	}
	record.Take(&c.m.state.Lock, c.mode(), checked)
}

func (m *Mutex) noteUnlock() { record.Release(&m.state.Lock, false) }

func (m *Mutex) assertHolder(call string) { record.AssertHolder(&m.state.Lock, call) }

func (rw *RWMutex) noteRUnlock() { record.Release(&rw.m.state.Lock, true) }

func (rw *RWMutex) noteDowngrade() {
	if rw.m.held() == lockstate.Locked {
		record.Downgrade(&rw.m.state.Lock)
	}
}
