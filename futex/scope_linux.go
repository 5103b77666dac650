package futex

import (
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
)

func (*scope) hasKernel() bool { return true }

func (s *scope) sleepInKernel(addr *atomic.Uint32, old uint32, limit time.Duration) bool {
	return s.kernelScope().Wait(addr, old, limit)
}

func (s *scope) wakeInKernel(addr *atomic.Uint32, n int) { s.kernelScope().Wake(addr, n) }

func (s *scope) kernelScope() kernel.Scope {
	if s.crossProcess {
		return kernel.Shared
	}
	return kernel.Private
}
