//go:build windows || (unix && cgo)

package osthread

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
)

func TestCoroutineRunsAsNewGoroutineOnSameThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var id, osid int64
	runAsCoroutine(func() { id, osid = goroutine.ID(), Self() })
	assert.Positive(t, id)
	assert.NotEqual(t, goroutine.ID(), id)
	assert.Equal(t, Self(), osid)
}

func TestCoroutineForgivesUnmatchedThreadLocks(t *testing.T) {
	defer runtime.UnlockOSThread()
	locks := 0
	runAsCoroutine(func() {
		for ; locks < 1000; locks++ {
			runtime.LockOSThread()
		}
	})
	assert.Equal(t, 1000, locks)
}

func TestCoroutinePanicKeepsValueAndStack(t *testing.T) {
	defer runtime.UnlockOSThread()
	defer func() { assert.Regexp(t, `(?s)^boom\n.*osthread\.explode`, recover()) }()
	runAsCoroutine(explode)
}

func explode() { panic("boom") }
