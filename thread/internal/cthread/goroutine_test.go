//go:build cgo

package cthread_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread/internal/cthread"
)

func TestFirstGoroutineIDMayBeAskedInACallback(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	require.False(t, goroutine.Trusted(), "this is not the first use")
	require.True(t, cthread.RunWorker(func() { assert.Equal(t, goroutine.ID(), goroutine.Unchecked()) }))
	assert.True(t, goroutine.Trusted())
}
