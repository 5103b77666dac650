//go:build !ios

package pthread_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/sys/pthread"
)

func TestCallerIsListedAndDescribed(t *testing.T) {
	runtime.LockOSThread() // Never unlocked: the thread is changed.
	require.EqualValues(t, 112, unsafe.Sizeof(pthread.ThreadInfo{}))
	require.NoError(t, pthread.SetName("probe"))
	var schedule pthread.Schedule
	require.NoError(t, schedule.Get())
	schedule.Priority = 30
	require.NoError(t, schedule.Set())

	ids, err := pthread.Threads()
	require.NoError(t, err)
	assert.Contains(t, ids, pthread.ThreadID())
	info, err := pthread.Thread(pthread.ThreadID())
	require.NoError(t, err)
	assert.Equal(t, "probe", unix.ByteSliceToString(info.Name[:]))
	base, err := pthread.TaskPriority()
	require.NoError(t, err)
	assert.Equal(t, base-1, info.Priority)
}
