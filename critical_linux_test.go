//go:build !pthread

package threadcritical

import (
	"sync/atomic"
	"testing"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func NudgeOSSleeper(s *lockstate.Sleep) bool { return kernel.Private.Wake(&s.Generation, 1) == 1 }

func BreakOSObject(t *testing.T) *atomic.Int32 {
	t.Skip("a futex is not created, so that cannot fail")
	return nil
}

func passedOver(*lockstate.Sleep) bool { return false }
