package coroutine_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/thread/internal/coroutine"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

func ExampleRun() {
	defer runtime.UnlockOSThread()
	coroutine.Run(func() {
		fmt.Println("leaving early")
		runtime.Goexit()
	})
	fmt.Println("the caller goes on")
	// Output:
	// leaving early
	// the caller goes on
}

func TestRunsAsNewGoroutineOnSameThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var id, osid int64
	coroutine.Run(func() { id, osid = goroutine.ID(), osthread.Self() })
	assert.Positive(t, id)
	assert.NotEqual(t, goroutine.ID(), id)
	assert.Equal(t, osthread.Self(), osid)
}

func TestUnmatchedThreadLocksAreForgiven(t *testing.T) {
	defer runtime.UnlockOSThread()
	locks := 0
	coroutine.Run(func() {
		for ; locks < 1000; locks++ {
			runtime.LockOSThread()
		}
	})
	assert.Equal(t, 1000, locks)
}

func TestPanicKeepsValueAndStack(t *testing.T) {
	defer runtime.UnlockOSThread()
	defer func() { assert.Regexp(t, `(?s)^boom\n.*coroutine_test\.explode`, recover()) }()
	coroutine.Run(explode)
}

func explode() { panic("boom") }
