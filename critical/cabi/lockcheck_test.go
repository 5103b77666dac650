//go:build cgo && lockcheck

package cabi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

func TestLevelTakenInCComesBeforeTheLocksOfACallback(t *testing.T) {
	var m threadcritical.Mutex
	ctest.StartCallingHeld(func() { locktest.Visit(&m, locktest.Lock.Lock) }).Join()
	m.Lock()
	defer m.Unlock()
	require.Contains(t, locktest.PanicOf(critical.Enter), "lock order cycle")
}

func TestLevelThatCLeftIsNoLongerHeld(t *testing.T) {
	var m threadcritical.Mutex
	critical.Enter()
	ctest.Leave()
	var dump strings.Builder
	require.NoError(t, critical.Dump(&dump))
	require.NotContains(t, dump.String(), "the global section")
	m.Lock()
	defer m.Unlock()
	require.Empty(t, locktest.PanicOf(func() { critical.Do(func() {}) }))
}

func TestEnteringUnderALevelTakenInCIsNoStep(t *testing.T) {
	var m threadcritical.Mutex
	ctest.CallHolding(func() {
		m.Lock()
		defer m.Unlock()
		require.Empty(t, locktest.PanicOf(func() { critical.Do(func() {}) }))
	})
}
