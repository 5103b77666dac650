package futex

import (
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestWaiterSleepsInTheKernel(t *testing.T) {
	eachScope(t, func(t *testing.T, c calls) {
		var word atomic.Uint32
		done := testenv.Go(func() { c.Wait(&word, 0) })
		wakeUntil(t, done, func() { c.kernelScope().Wake(&word, 1) })
	})
}

// A wait that began afresh after each signal would never end here.
func TestSignalsNeitherShortenNorStretchATimeout(t *testing.T) {
	eachScope(t, func(t *testing.T, c calls) {
		const timeout = 200 * time.Millisecond
		thread := make(chan int)
		done := testenv.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			thread <- unix.Gettid()
			start := time.Now()
			assert.False(t, c.WaitFor(new(atomic.Uint32), 0, timeout))
			assert.GreaterOrEqual(t, time.Since(start), timeout)
		})
		tid := <-thread
		wakeUntil(t, done, func() { require.NoError(t, unix.Tgkill(unix.Getpid(), tid, unix.SIGURG)) })
	})
}

func mapWord(t *testing.T, path string) *atomic.Uint32 {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	memory, err := unix.Mmap(int(file.Fd()), 0, 4, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	t.Cleanup(func() { assert.NoError(t, unix.Munmap(memory)) })
	return (*atomic.Uint32)(unsafe.Pointer(&memory[0]))
}

// The word never changes, so only a wake through the kernel can end the child's wait.
func TestSharedWakeReachesAnotherProcess(t *testing.T) {
	const variable = "FUTEX_TEST_FILE"
	if testenv.InChild(t) {
		require.True(t, WaitForShared(mapWord(t, os.Getenv(variable)), 0, time.Hour))
		return
	}
	path := filepath.Join(t.TempDir(), "word")
	require.NoError(t, os.WriteFile(path, make([]byte, 4), 0o600))
	word, child := mapWord(t, path), testenv.Child(t, variable+"="+path)
	var output []byte
	var err error
	wakeUntil(t, testenv.Go(func() { output, err = child.CombinedOutput() }), func() { WakeShared(word, 1) })
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}
