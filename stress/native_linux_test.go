//go:build cgo

package stress_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/internal/testkit/nativelock"
	"github.com/threadcritical/threadcritical/stress"
)

func TestWindowInCIsFound(t *testing.T) {
	needStepping(t)
	v := violation(t, func() sync.Locker { return new(nativelock.Racy) }, stress.Exclusion)
	stack := v.Frozen[0].Stack
	assert.Contains(t, stack[0].Function, "+0x", "the innermost frame is C")
	assert.Contains(t, stack[len(stack)-1].Function, "nativelock.(*Racy).Lock")
}

func TestCLibraryMutexLosesTheWakeOfAFrozenWaiter(t *testing.T) {
	needStepping(t)
	v := violation(t, func() sync.Locker { return new(nativelock.Mutex) }, stress.Wake)
	assert.Regexp(t, "lock|libc|musl", v.Frozen[0].Stack[0].Function)
	assert.Contains(t, v.Stuck[0].At.Function, "nativelock.(*Mutex).Lock")
}
