package threadcritical

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"github.com/threadcritical/threadcritical/internal/sys/kernel"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

var (
	ntQueryEvent         = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtQueryEvent")
	getHandleInformation = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetHandleInformation")
)

// NudgeOSSleeper sets the Event, which only a thread that waits on it can reset.
func NudgeOSSleeper(s *lockstate.Sleep) bool {
	event := s.Handle.Load()
	kernel.Event(event).Set()
	var info struct{ kind, set int32 }
	status, _, _ := ntQueryEvent.Call(event, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info), 0)
	return status == 0 && info.set == 0
}

func BreakOSObject(t *testing.T) *atomic.Int32 {
	failures := new(atomic.Int32)
	replaceNewEvent(t, func() kernel.Event {
		failures.Add(1)
		return 0
	})
	return failures
}

func passedOver(*lockstate.Sleep) bool { return false }

func replaceNewEvent(t *testing.T, create func() kernel.Event) {
	t.Cleanup(func() { newEvent = kernel.NewEvent })
	newEvent = create
}

// openHandles tries every handle value, since Wine has no GetProcessHandleCount.
func openHandles() (open int) {
	for handle := uintptr(4); handle < 4*4096; handle += 4 {
		var flags uint32
		if ok, _, _ := getHandleInformation.Call(handle, uintptr(unsafe.Pointer(&flags))); uint32(ok) != 0 {
			open++
		}
	}
	return open
}

func TestUncontendedGlobalSectionOwnsNoEvent(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	global := lockstate.GlobalSection()
	m := (*Mutex)(unsafe.Pointer(&global.Section.Lock))
	m.Lock()
	require.False(t, m.TryLock())
	m.Unlock()
	wakeSleeper()
	require.Zero(t, global.Sleep.Handle.Load())
}

func TestRaceToCreateTheEventLeaksNone(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	// A named event can be opened for exactly as long as a handle to it is open.
	const racers = 8
	name := func(i int32) *uint16 {
		return windows.StringToUTF16Ptr(fmt.Sprintf("threadcritical-%d-%d", os.Getpid(), i))
	}
	var created atomic.Int32
	var allCreated, group sync.WaitGroup
	allCreated.Add(racers)
	replaceNewEvent(t, func() kernel.Event {
		handle, err := windows.CreateEvent(nil, 0, 0, name(created.Add(1)-1))
		assert.NoError(t, err)
		allCreated.Done()
		allCreated.Wait()
		return kernel.Event(handle)
	})

	s := new(lockstate.Sleep)
	var used [racers]kernel.Event
	for i := range used {
		group.Go(func() { used[i] = sleepEvent(s) })
	}
	testenv.Finishes(t, "the racers", group.Wait)

	survivors := 0
	for i := range int32(racers) {
		assert.EqualValues(t, s.Handle.Load(), used[i])
		if handle, err := windows.OpenEvent(windows.SYNCHRONIZE, false, name(i)); err == nil {
			survivors++
			require.NoError(t, windows.CloseHandle(handle))
		}
	}
	require.Equal(t, 1, survivors)
	require.True(t, kernel.Event(s.Handle.Load()).Wait(time.Millisecond), "the winner's event was closed")
}

func TestHandlesDoNotGrowWithTheLocksContended(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	contendOnce := func(m *Mutex) {
		m.Lock()
		done := testenv.Go(func() {
			m.Lock()
			defer m.Unlock()
		})
		for atomic.LoadUint32(&m.state.Wanted) == 0 {
			runtime.Gosched()
		}
		m.Unlock()
		<-done
	}
	locks := make([]Mutex, 1000)
	before := openHandles()
	require.Positive(t, before)
	testenv.Finishes(t, "contention on every lock", func() {
		for i := range locks {
			contendOnce(&locks[i])
			contendOnce((*Mutex)(unsafe.Pointer(&lockstate.GlobalSection().Section.Lock)))
		}
	})
	// Each thread that the runtime has started meanwhile has a few handles.
	require.Less(t, openHandles()-before, 8*testenv.Threads())
	runtime.KeepAlive(locks)
}
