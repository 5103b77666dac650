//go:build cgo && (linux || windows || darwin)

// This test is not in package thread because importing cabi changes the whole
// program: the global section then belongs to an OS thread.

package cthread_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	_ "github.com/threadcritical/threadcritical/critical/cabi"
	"github.com/threadcritical/threadcritical/internal/goruntime/goroutine"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
)

func dump(t *testing.T) string {
	var text strings.Builder
	require.NoError(t, thread.Dump(&text))
	return text.String()
}

func TestListingNamesTheHolder(t *testing.T) {
	for name, stackSize := range map[string]int64{"go": 0, "native": 1 << 20} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Isolate(t) {
				return
			}
			ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
			defer cancel()
			th := thread.New(func(self *thread.Thread) error {
				critical.Enter()
				critical.Enter()
				return self.Serve(ctx)
			}, thread.Options{StackSize: stackSize})

			critical.Enter()
			assert.Contains(t, dump(t), fmt.Sprintf("held by goroutine %d at depth 1", goroutine.ID()))
			require.NoError(t, th.Start())
			require.NoError(t, th.Suspend(ctx))
			critical.Leave()
			assert.NotContains(t, dump(t), "held by")
			require.NoError(t, th.Resume())

			require.NoError(t, th.Call(ctx, func() error { return nil }))
			th.Interrupt(nil)
			require.ErrorIs(t, th.Join(ctx), thread.ErrInterrupted)
			assert.Contains(t, dump(t), fmt.Sprintf("held by %v (done) at depth 2", th))
		})
	}
}
