//go:build cgo && (linux || windows)

package cabi_test

import (
	"sync"
	"testing"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
)

// mixed is the global section with a side for each role.
type mixed struct {
	*critical.Section
	sides [3]sync.Locker
}

func (m mixed) Side(role stress.Role) sync.Locker { return m.sides[role] }

func TestSuspendGuaranteeHoldsForEveryMixOfSides(t *testing.T) {
	locktest.SkipUnderLockcheck(t, "a frozen waiter may hold a lock of the record")
	if testenv.Emulated() {
		t.Skip("the emulator has no ptrace")
	}
	c := ctest.Locker{}
	for name, sides := range map[string][3]sync.Locker{
		"C contender":  {stress.Holder: section, stress.Contender: c, stress.Bystander: section},
		"C holder":     {stress.Holder: c, stress.Contender: section, stress.Bystander: section},
		"C bystanders": {stress.Holder: section, stress.Contender: section, stress.Bystander: c},
		"all in C":     {c, c, c},
	} {
		t.Run(name, func(t *testing.T) {
			stress.Run(t, func() mixed { return mixed{section, sides} }, stress.Reentrant(), stress.SuspendSafe())
		})
	}
}
