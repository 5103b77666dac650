//go:build wasm

package thread_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/thread"
)

func TestStartIsUnsupported(t *testing.T) {
	assert.ErrorIs(t, thread.New(nil, thread.Options{}).Start(), errors.ErrUnsupported)
}

func TestAttachedThreadCanBeCalledSuspendedAndListed(t *testing.T) {
	var text strings.Builder
	err := thread.Attach(func(self *thread.Thread) error {
		go func() {
			defer self.Interrupt(nil)
			assert.NoError(t, self.Call(t.Context(), func() error { return nil }))
			assert.NoError(t, self.Suspend(t.Context()))
			assert.NoError(t, thread.Dump(&text))
			assert.NoError(t, self.Resume())
		}()
		return self.Serve(t.Context())
	}, thread.Options{})
	require.ErrorIs(t, err, thread.ErrInterrupted)
	assert.Contains(t, text.String(), "suspended: 1\nother OS threads are missing")
}
