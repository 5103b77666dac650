package main

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/threadcritical/threadcritical/internal/testkit/scoreboard"
)

// systemLocks returns the locks among which HotSpot had to choose. Each is made once,
// so that trials leak no handles. The harness keeps every user of a lock on one thread.
func systemLocks() []namedLock {
	lock := func(name, flag string, reentrant bool, create func() sync.Locker) namedLock {
		if underWine() {
			name += " (Wine)"
		}
		return namedLock{Lock: scoreboard.Lock{Name: name, New: sync.OnceValue(create), Reentrant: reentrant}, flag: flag}
	}
	return []namedLock{
		lock("CRITICAL_SECTION", "critical-section", true, newCriticalSection),
		lock("SRW lock", "srw", false, func() sync.Locker { return new(srwLock) }),
		lock("Win32 mutex", "win32-mutex", true, func() sync.Locker { return win32Mutex(must(windows.CreateMutex(nil, false, nil))) }),
		lock("CAS+Event", "cas-event", false, func() sync.Locker { return &eventLock{event: must(windows.CreateEvent(nil, 0, 0, nil))} }),
	}
}

func systemNote() string {
	if underWine() {
		return "This ran under Wine. The results for Windows locks are those of Wine's implementations, not Microsoft's."
	}
	return ""
}

func underWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

// must panics in the child, where the harness reports it as a crash of the lock.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	kernel32                  = windows.NewLazySystemDLL("kernel32.dll")
	initializeCriticalSection = kernel32.NewProc("InitializeCriticalSection")
	enterCriticalSection      = kernel32.NewProc("EnterCriticalSection")
	leaveCriticalSection      = kernel32.NewProc("LeaveCriticalSection")
	acquireSRWLock            = kernel32.NewProc("AcquireSRWLockExclusive")
	releaseSRWLock            = kernel32.NewProc("ReleaseSRWLockExclusive")
)

// callOn calls a function that takes one object and cannot fail.
func callOn[T any](function *windows.LazyProc, object *T) {
	_, _, _ = function.Call(uintptr(unsafe.Pointer(object)))
}

type criticalSection struct{ _ [5]uint64 }

func newCriticalSection() sync.Locker {
	section := new(criticalSection)
	callOn(initializeCriticalSection, section)
	return section
}

func (s *criticalSection) Lock()   { callOn(enterCriticalSection, s) }
func (s *criticalSection) Unlock() { callOn(leaveCriticalSection, s) }

type srwLock struct{ _ uintptr }

func (l *srwLock) Lock()   { callOn(acquireSRWLock, l) }
func (l *srwLock) Unlock() { callOn(releaseSRWLock, l) }

type win32Mutex windows.Handle

func (m win32Mutex) Lock() { must(windows.WaitForSingleObject(windows.Handle(m), windows.INFINITE)) }

func (m win32Mutex) Unlock() { must(0, windows.ReleaseMutex(windows.Handle(m))) }

// An eventLock is a CAS, with an auto-reset Event to sleep on that every Unlock sets.
type eventLock struct {
	held  atomic.Bool
	event windows.Handle
}

func (l *eventLock) Lock() {
	for !l.held.CompareAndSwap(false, true) {
		must(windows.WaitForSingleObject(l.event, windows.INFINITE))
	}
}

func (l *eventLock) Unlock() {
	l.held.Store(false)
	must(0, windows.SetEvent(l.event))
}
