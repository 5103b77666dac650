//go:build !lockcheck

package record

import "github.com/threadcritical/threadcritical/internal/wait/lockstate"

// Checking reports whether this is the lockcheck build.
const Checking = false

// SectionState is the memory of a Section.
type SectionState = lockstate.Section

// Check does nothing in this build.
func Check(*lockstate.Lock, Mode) (own bool) { return false }

// Take does nothing in this build.
func Take(*lockstate.Lock, Mode, bool) {}

// Holders knows of none in this build.
func Holders(*lockstate.Lock) []Holder { return nil }

// AllHolders knows of none in this build.
func AllHolders() []Holder { return nil }
