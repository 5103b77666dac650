package stress_test

import (
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

const suspensionsPerLock = 1000

// This is the race for which HotSpot gave up CRITICAL_SECTION: the holder itself suspends
// a thread that is trying to enter.
func TestHolderCanSuspendAContenderAndCarryOn(t *testing.T) {
	needFreezing(t)
	for name, l := range map[string]timedLocker{"Mutex": new(threadcritical.Mutex), "RWMutex": new(threadcritical.RWMutex), "Section": new(critical.Section), "Global": critical.Global()} {
		t.Run(name, func(t *testing.T) { suspendContender(t, l) })
	}
}

func suspendContender(t *testing.T, l timedLocker) {
	t.Parallel()
	// A suspended thread keeps its P, and would hold up the collector and the runtime's own SuspendThread.
	if !testenv.Isolate(t, "GOMAXPROCS=8", "GOGC=off", "GODEBUG=asyncpreemptoff=1") {
		return
	}
	var stop atomic.Bool
	threads := make(chan int)
	contending := testenv.Go(func() { contend(l, threads, &stop) })
	s := newSuspender(t, <-threads)
	defer s.close()

	runtime.LockOSThread()
	asleep := 0
	for n := 0; n < suspensionsPerLock; {
		l.Lock()
		if pc, ok := s.suspendOutsideRuntime(); ok {
			l.Unlock()
			l.Lock()
			require.NoError(t, s.thread.Resume())
			if n++; tracer.Waiting(pc) {
				asleep++
			}
		}
		l.Unlock()
	}
	stop.Store(true)
	testenv.Receive(t, "the contender", contending)
	assert.Positive(t, asleep, "the contender was never suspended while it waited")
	t.Logf("%d suspensions, %d of a sleeping contender", suspensionsPerLock, asleep)
}

func contend(l timedLocker, threads chan<- int, stop *atomic.Bool) {
	runtime.LockOSThread()
	threads <- int(windows.GetCurrentThreadId())
	for !stop.Load() {
		if rand.N(64) == 0 {
			l.Lock()
		} else if !l.TryLockFor(time.Microsecond) { // Keeps it in the lock's code, and not asleep.
			continue
		}
		l.Unlock()
	}
}

// A suspender suspends a thread of its own process.
type suspender struct {
	t       *testing.T
	thread  tracer.Thread
	handle  windows.Handle // for the rescue
	process *tracer.Process
}

var (
	kernel32     = windows.NewLazySystemDLL("kernel32.dll")
	createTimer  = kernel32.NewProc("CreateTimerQueueTimer")
	deleteTimer  = kernel32.NewProc("DeleteTimerQueueTimer")
	resumeThread = kernel32.NewProc("ResumeThread")
)

func newSuspender(t *testing.T, tid int) *suspender {
	thread, err := tracer.OpenThread(tid)
	require.NoError(t, err)
	handle, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, uint32(tid))
	require.NoError(t, err)
	require.NoError(t, deleteTimer.Find())
	tracer.Waiting(0) // Loads its table while nobody is suspended.
	return &suspender{t, thread, handle, tracer.Open(os.Getpid(), runtime.Gosched, runtime.Gosched, tracer.Address(runtime.Gosched))}
}

func (s *suspender) close() {
	s.thread.Close()
	assert.NoError(s.t, windows.CloseHandle(s.handle))
}

// suspendOutsideRuntime leaves the thread suspended if it is in the lock or asleep.
// In the runtime it may hold a lock that this thread needs even to find that out, so
// until then a timer of the system stands ready to resume it.
func (s *suspender) suspendOutsideRuntime() (pc uintptr, ok bool) {
	const rescueAfter = 200 * time.Millisecond
	start := time.Now()
	var timer windows.Handle
	created, _, err := createTimer.Call(uintptr(unsafe.Pointer(&timer)), 0, resumeThread.Addr(), uintptr(s.handle), uintptr(rescueAfter.Milliseconds()), 0, 0)
	require.NotZero(s.t, created, err)

	pc, err = s.thread.Suspend()
	require.NoError(s.t, err)
	if ok = s.process.InLock(pc) || tracer.Waiting(pc); !ok {
		require.NoError(s.t, s.thread.Resume())
	}

	deleted, _, err := deleteTimer.Call(0, uintptr(timer), uintptr(windows.InvalidHandle))
	require.NotZero(s.t, deleted, err)
	if ok && time.Since(start) > rescueAfter/2 { // The timer may have fired.
		require.NoError(s.t, s.thread.Resume())
		return pc, false
	}
	return pc, ok
}
