//go:build cgo && unix

package cabi_test

import (
	"runtime"
	"testing"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/ctest"
)

// A Go process always has several threads, so the C library takes no single-thread short cut.
func BenchmarkFromC(b *testing.B) {
	b.Run("lock=section", func(b *testing.B) { ctest.SectionLaps(b.N) })
	b.Run("lock=pthread", func(b *testing.B) { ctest.MutexLaps(b.N) })
}

func BenchmarkFromGo(b *testing.B) {
	b.Run("lock=section", func(b *testing.B) {
		for range b.N {
			critical.Enter()
			critical.Leave()
		}
	})
	// A pthread mutex belongs to a thread too, so a goroutine has to stay on it.
	b.Run("lock=pthread", func(b *testing.B) {
		for range b.N {
			runtime.LockOSThread()
			ctest.LockMutex()
			ctest.UnlockMutex()
			runtime.UnlockOSThread()
		}
	})
	b.Run("lock=pthread-pinned-once", func(b *testing.B) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for range b.N {
			ctest.LockMutex()
			ctest.UnlockMutex()
		}
	})
}
