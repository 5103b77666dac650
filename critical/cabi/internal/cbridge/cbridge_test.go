//go:build cgo

package cbridge_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

func TestGoFindsTheRecordThatCHasForEachThread(t *testing.T) {
	require.NotNil(t, identity.CurrentThread, "the linker defines it")
	system := runtime.GOOS + "/" + runtime.GOARCH
	quick := system == "linux/amd64" || system == "linux/arm64" || system == "windows/amd64"

	const threads = 20
	var identities sync.Map
	for range threads {
		testenv.Finishes(t, "a thread", func() {
			runtime.LockOSThread() // It ends with the goroutine, so the next may get its memory.
			thread := identity.CurrentThread()
			assert.Equal(t, thread.Identity, identity.ThreadIdentity())
			_, reused := identities.LoadOrStore(thread.Identity, true)
			assert.False(t, reused)
			if !quick {
				assert.Nil(t, identity.KnownThread())
				return
			}
			assert.Same(t, thread, identity.KnownThread())

			var section lockstate.Section
			assert.Nil(t, identity.KnownHolder(section.OwnerWord()))
			section.SetOwner(thread.Identity + 1)
			assert.Nil(t, identity.KnownHolder(section.OwnerWord()))
			section.SetOwner(thread.Identity)
			assert.Same(t, thread, identity.KnownHolder(section.OwnerWord()))
		})
	}
}
