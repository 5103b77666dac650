package test

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/event"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// profiledWaits counts the block profile's events in the library's own sleeps.
func profiledWaits() (n int64) {
	size, _ := runtime.BlockProfile(nil)
	records := make([]runtime.BlockProfileRecord, size+100)
	size, _ = runtime.BlockProfile(records)
	for _, record := range records[:size] {
		if calls(record.Stack(), "waitq.(*Waiter).Sleep") || calls(record.Stack(), "waitq.(*Line).Wait") || calls(record.Stack(), ".sleepInOS") {
			n += record.Count
		}
	}
	return n
}

// The cases are the rows of the table in docs/debugging.md.
func TestStackDumpsAndTheBlockProfileShowWaitsAsDocumented(t *testing.T) {
	runtime.SetBlockProfileRate(1)
	defer runtime.SetBlockProfileRate(0)
	check := func(name, reason string, profiled bool, wait, end func()) {
		t.Run(name, func(t *testing.T) {
			var id atomic.Int64
			before := profiledWaits()
			done := testenv.Go(func() {
				id.Store(goroutine.ID())
				wait()
			})
			testenv.Eventually(t, "a wait in ["+reason+"]", func() bool {
				stack := goroutine.Stacks()[id.Load()]
				return strings.Contains(stack, " ["+reason) && (strings.Contains(stack, "waitq.") || strings.Contains(stack, "sleepInOS"))
			})
			end()
			testenv.Receive(t, "the waiter", done)
			assert.Equal(t, profiled, profiledWaits() > before, "in the block profile")
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	for _, kind := range locktest.Kinds() {
		for _, call := range locktest.Waits() {
			l := kind.New()
			reason := map[string]string{"Lock": "sync.Mutex.Lock", "TryLockFor": "select", "LockContext": "select"}[call.Name]
			profiled := true
			if l == locktest.Lock(critical.Global()) && call.Name != "LockContext" {
				if !sleepsInASystemCall {
					continue
				}
				reason, profiled = "syscall", false
			}
			check(kind.Name+"."+call.Name, reason, profiled, func() { locktest.Visit(l, call.Take) }, locktest.Hold(t, l))
		}
	}

	cond := threadcritical.NewCond(new(threadcritical.Mutex))
	holding := func(wait func()) func() {
		return func() {
			cond.L.Lock()
			defer cond.L.Unlock()
			wait()
		}
	}
	check("Cond.Wait", "sync.Cond.Wait", true, holding(cond.Wait), cond.Signal)
	check("Cond.WaitFor", "select", true, holding(func() { cond.WaitFor(time.Hour) }), cond.Signal)
	check("Cond.WaitContext", "select", true, holding(func() { assert.NoError(t, cond.WaitContext(ctx)) }), cond.Signal)

	for name, e := range map[string]event.Event{"Auto": new(event.Auto), "Manual": new(event.Manual)} {
		check(name+".Wait", map[string]string{"Auto": "sync.Cond.Wait", "Manual": "chan receive"}[name], true, e.Wait, e.Set)
		e.Reset()
		check(name+".WaitFor", "select", true, func() { e.WaitFor(time.Hour) }, e.Set)
		e.Reset()
		check(name+".WaitContext", "select", true, func() { assert.NoError(t, e.WaitContext(ctx)) }, e.Set)
	}
}

// The systems on which the global section's OS sleep is known to be a system call.
const sleepsInASystemCall = runtime.GOOS == "linux" || runtime.GOOS == "windows" || runtime.GOOS == "darwin"
