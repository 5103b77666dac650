//go:build !(linux || windows || darwin || openbsd || solaris || aix)

package threadcritical

import (
	"sync/atomic"
	"testing"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/parking"
)

func NudgeOSSleeper(s *lockstate.Sleep) bool { return parking.Wake(&s.Generation, 1) == 1 }

func BreakOSObject(t *testing.T) *atomic.Int32 {
	t.Skip("the portable back end has no OS object")
	return nil
}

func passedOver(*lockstate.Sleep) bool { return false }
