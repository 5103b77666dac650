package osthread

import (
	"bytes"
	"runtime"
)

// startupThread ran the package initialisers. Go never lets it exit.
var startupThread = Self()

// Spawn calls run on an OS thread that runs nothing else from then on, and ends with it.
// A stackSize of 0 leaves the native stack to Go. Spawn does not wait for run.
func Spawn(stackSize int64, run func()) error {
	if runtime.GOARCH == "wasm" {
		return unsupported("a second thread")
	}
	if stackSize != 0 {
		return spawnWithStack(stackSize, run)
	}
	go func() {
		lockAvoiding(func() bool { return startupThread != 0 && Self() == startupThread || isFirst() || hasChildren() })
		run() // Returning while locked makes Go end the thread.
	}()
	return nil
}

// Lock is [runtime.LockOSThread] for a goroutine that may change its thread for good, and so have
// to end it. It first moves the goroutine off a thread that others depend on. One that is locked
// already cannot move, and Lock reports whether the end of its thread could kill child processes.
func Lock() (mustNotEnd bool) {
	shared := func() bool { return isFirst() || hasChildren() }
	runtime.LockOSThread()
	if !shared() {
		return false
	}
	runtime.UnlockOSThread()
	if lockedToThread() {
		runtime.LockOSThread()
		return !isFirst() // Go never ends that one.
	}
	lockAvoiding(shared)
	return false
}

// lockAvoiding locks the calling goroutine, which is not locked yet, to a thread on which unfit is false.
func lockAvoiding(unfit func() bool) {
	found := make(chan struct{})
	defer close(found)
	for runtime.LockOSThread(); unfit(); runtime.LockOSThread() {
		runtime.UnlockOSThread()
		// A new goroutine nearly always runs next on this thread. While it
		// keeps the thread, Go has to resume the caller on another.
		started := make(chan struct{})
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			keep := unfit()
			close(started)
			if keep {
				<-found
			}
		}()
		<-started
	}
}

// lockedToThread reports whether the calling goroutine is locked. Only a stack dump tells.
func lockedToThread() bool {
	var dump [128]byte
	header, _, _ := bytes.Cut(dump[:runtime.Stack(dump[:], false)], []byte("\n"))
	return bytes.Contains(header, []byte(", locked to thread"))
}
