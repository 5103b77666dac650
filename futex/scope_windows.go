package futex

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
)

// WaitOnAddress works within one process only.
func (s *scope) hasKernel() bool { return !s.crossProcess }

func (*scope) sleepInKernel(addr *atomic.Uint32, old uint32, limit time.Duration) bool {
	return kernel.WaitOnAddress(addr, old, limit)
}

func (*scope) wakeInKernel(addr *atomic.Uint32, n int) {
	if n >= maxSleepers {
		kernel.WakeAllByAddress(addr)
		return
	}
	for range n {
		kernel.WakeOneByAddress(addr)
	}
}
