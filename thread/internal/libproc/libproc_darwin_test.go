package libproc_test

import (
	"fmt"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/thread/internal/libproc"
)

func ExampleThreadID() {
	fmt.Println(libproc.ThreadID() > 0)
	// Output: true
}

func TestCallerIsListedAndDescribed(t *testing.T) {
	runtime.LockOSThread() // Never unlocked: the thread is renamed.
	require.EqualValues(t, 112, unsafe.Sizeof(libproc.ThreadInfo{}))
	require.NoError(t, libproc.SetName("probe"))

	ids, err := libproc.Threads()
	require.NoError(t, err)
	assert.Contains(t, ids, libproc.ThreadID())
	info, err := libproc.Thread(libproc.ThreadID())
	require.NoError(t, err)
	assert.Equal(t, "probe", unix.ByteSliceToString(info.Name[:]))
}
