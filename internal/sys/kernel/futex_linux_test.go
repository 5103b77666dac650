package kernel_test

import (
	"fmt"
	"regexp"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleScope_Wait() {
	var word atomic.Uint32
	fmt.Println(kernel.Private.Wait(&word, 0, time.Millisecond), kernel.Private.Wait(&word, 1, time.Hour))
	// Output: false true
}

// This fails, or crashes, if Go changes what entersyscallblock and exitsyscall mean.
func TestSleeperLeavesItsPToTheRuntime(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var word atomic.Uint32
	done := testenv.Go(func() {
		for word.Load() == 0 {
			kernel.Private.Wait(&word, 0, kernel.LongestSleep)
		}
	})
	inSyscall := regexp.MustCompile(`\[syscall[^\n]*\n([^\n]+\n)*.*kernel\.waitWithoutP`)
	testenv.Eventually(t, "a goroutine in the system call", func() bool { return inSyscall.MatchString(testenv.Stacks()) })
	runtime.GC()
	word.Store(1)
	kernel.Private.Wake(&word, 1)
	testenv.Receive(t, "the sleeper", done)
}

// A sleep begins at every distance from the end of the stack, where growing it would be fatal.
func TestSleepNeverGrowsTheStackWithoutAP(t *testing.T) {
	var word atomic.Uint32
	var descend func(depth int) bool
	descend = func(depth int) bool {
		if depth > 0 {
			return descend(depth - 1)
		}
		return kernel.Private.Wait(&word, 1, time.Hour)
	}
	for depth := range 500 {
		testenv.Finishes(t, "a sleep", func() { assert.True(t, descend(depth)) })
	}
}

func TestScopesDoNotMeet(t *testing.T) {
	var word atomic.Uint32
	done := testenv.Go(func() {
		for !kernel.Shared.Wait(&word, 0, time.Hour) {
			continue
		}
	})
	testenv.Eventually(t, "a wake in the sleeper's scope", func() bool {
		require.Zero(t, kernel.Private.Wake(&word, 1))
		return kernel.Shared.Wake(&word, 1) == 1
	})
	testenv.Receive(t, "the sleeper", done)
}

func TestWaitGivesUpItsP(t *testing.T) {
	var word atomic.Uint32
	testenv.GivesUpP(t, func() { kernel.Private.Wait(&word, 1, time.Hour) })
}
