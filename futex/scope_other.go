//go:build !linux && !windows

package futex

import (
	"sync/atomic"
	"time"
)

// Every waiter parks in Go here, so the other two methods are never called.
func (*scope) hasKernel() bool { return false }

func (*scope) sleepInKernel(*atomic.Uint32, uint32, time.Duration) bool { return false }

func (*scope) wakeInKernel(*atomic.Uint32, int) {}
