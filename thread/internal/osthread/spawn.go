package osthread

import (
	"os"
	"runtime"
)

// startupThread ran the package initialisers. Go never lets it, or the process's first
// thread, exit, and on Linux the name of the first thread is the name of the process.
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
	go takeThread(func() {}, run)
	return nil
}

// takeThread locks a thread that is able to exit, calls taken, then run. It returns
// locked, which makes Go end the thread.
func takeThread(taken, run func()) {
	runtime.LockOSThread()
	if id := Self(); id == 0 || id != startupThread && id != int64(os.Getpid()) {
		taken()
		run()
		return
	}
	// Keep this thread occupied, or the next goroutine would land on it too.
	elsewhere := make(chan struct{})
	go takeThread(func() { close(elsewhere) }, run)
	<-elsewhere
	runtime.UnlockOSThread()
	taken()
}
