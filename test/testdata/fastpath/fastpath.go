// Package fastpath is a caller of Mutex, whose machine code a test reads.
package fastpath

import (
	"github.com/threadcritical/threadcritical"
)

type Guarded struct {
	mu    threadcritical.Mutex
	value uint64
}

func Store(g *Guarded) {
	g.mu.Lock()
	g.value = 12345
	g.mu.Unlock()
}
