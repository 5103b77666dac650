//go:build windows || (unix && cgo)

package osthread

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// A native thread cannot be given a Go pointer, so it is given a key to its function.
var (
	starting sync.Map
	lastKey  atomic.Uintptr
)

func spawnWithStack(size int64, run func()) error {
	page := int64(os.Getpagesize())
	size = (size + page - 1) / page * page
	switch {
	case sched.InBubble():
		return fmt.Errorf("a stack size inside a synctest bubble, which a native thread cannot join: %w", errors.ErrUnsupported)
	case initialising():
		return fmt.Errorf("a stack size during package initialisation, when Go admits no native thread: %w", errors.ErrUnsupported)
	}
	key := lastKey.Add(1)
	starting.Store(key, run)

	// A new thread inherits its creator's name, priority and affinity, so the creator
	// is one from Go's pool, never the caller's.
	created := make(chan error)
	go func() { created <- create(uintptr(size), key) }()
	if err := <-created; err != nil {
		starting.Delete(key)
		return fmt.Errorf("a stack of %d bytes: %w", size, err)
	}
	return nil
}

// enter is the first Go code on a native thread.
func enter(key uintptr) {
	run, _ := starting.LoadAndDelete(key)
	runAsCoroutine(run.(func()))
}

// initialising reports whether the caller is running the program's initialisers.
func initialising() bool {
	pcs := make([]uintptr, 64)
	n := runtime.Callers(0, pcs)
	for n == len(pcs) {
		pcs = make([]uintptr, 2*n)
		n = runtime.Callers(0, pcs)
	}
	frames := runtime.CallersFrames(pcs[:n])
	for callee, more := "", true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if frame.Function == "runtime.main" {
			return callee == "runtime.doInit"
		}
		callee = frame.Function
	}
	return false
}
