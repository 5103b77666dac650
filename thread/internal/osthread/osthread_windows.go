package osthread

import (
	"errors"
	"math/bits"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32   = windows.NewLazySystemDLL("kernel32.dll")
	kernelBase = windows.NewLazySystemDLL("kernelbase.dll") // Server 2016 has the descriptions only here.

	getThreadDescription   = kernelBase.NewProc("GetThreadDescription")
	setThreadDescription   = kernelBase.NewProc("SetThreadDescription")
	getThreadGroupAffinity = kernel32.NewProc("GetThreadGroupAffinity")
	setThreadGroupAffinity = kernel32.NewProc("SetThreadGroupAffinity")
	getThreadPriority      = kernel32.NewProc("GetThreadPriority")
	setThreadPriority      = kernel32.NewProc("SetThreadPriority")
	getThreadTimes         = kernel32.NewProc("GetThreadTimes")
)

const (
	queryAccess = windows.THREAD_QUERY_INFORMATION
	setAccess   = windows.THREAD_QUERY_INFORMATION | windows.THREAD_SET_INFORMATION

	priorityError = 0x7FFFFFFF

	// groupSize is the width of an affinity mask. CPU n is bit n%groupSize of group n/groupSize.
	groupSize = bits.UintSize
)

type groupAffinity struct {
	mask  uintptr
	group uint16
	_     [3]uint16
}

// closeHandle is for handles that this package opened, which cannot fail to close.
func closeHandle(h windows.Handle) { _ = windows.CloseHandle(h) }

func withHandle(id int64, access uint32, use func(thread uintptr) error) error {
	thread, err := windows.OpenThread(access, false, uint32(id))
	if err != nil {
		return os.NewSyscallError("OpenThread", err)
	}
	defer closeHandle(thread)
	return use(uintptr(thread))
}

// callBool calls a function that returns FALSE on failure.
//
//go:uintptrescapes
func callBool(proc *windows.LazyProc, args ...uintptr) error {
	if ok, _, err := proc.Call(args...); int32(ok) == 0 {
		return os.NewSyscallError(proc.Name, err)
	}
	return nil
}

// callDescription calls one of the two functions that came with Windows 10 version 1607.
//
//go:uintptrescapes
func callDescription(proc *windows.LazyProc, args ...uintptr) error {
	if proc.Find() != nil {
		return unsupported("thread names before version 1607")
	}
	if result, _, _ := proc.Call(args...); int32(result) < 0 {
		return os.NewSyscallError(proc.Name, windows.Errno(uint32(result)))
	}
	return nil
}

// Self returns the id of the calling thread.
func Self() int64 { return int64(windows.GetCurrentThreadId()) }

// All returns the ids of the process's threads.
func All() ([]int64, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return nil, os.NewSyscallError("CreateToolhelp32Snapshot", err)
	}
	defer closeHandle(snapshot)
	var ids []int64
	process := windows.GetCurrentProcessId()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil; err = windows.Thread32Next(snapshot, &entry) {
		if entry.OwnerProcessID == process {
			ids = append(ids, int64(entry.ThreadID))
		}
	}
	if !errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil, os.NewSyscallError("Thread32Next", err)
	}
	return ids, nil
}

// Name returns the name that the system has for the thread.
func Name(id int64) (string, error) {
	var text *uint16
	err := withHandle(id, queryAccess, func(thread uintptr) error {
		return callDescription(getThreadDescription, thread, uintptr(unsafe.Pointer(&text)))
	})
	if err != nil {
		return "", err
	}
	name := windows.UTF16PtrToString(text)
	_, err = windows.LocalFree(windows.Handle(unsafe.Pointer(text)))
	return name, os.NewSyscallError("LocalFree", err)
}

// SetName names the thread.
func SetName(id int64, name string) error {
	text, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return err
	}
	return withHandle(id, setAccess, func(thread uintptr) error {
		return callDescription(setThreadDescription, thread, uintptr(unsafe.Pointer(text)))
	})
}

// CPUTime returns the user and system time that the thread has used.
func CPUTime(id int64) (time.Duration, error) {
	var created, exited, system, user uint64 // In units of 100 ns.
	err := withHandle(id, queryAccess, func(thread uintptr) error {
		return callBool(getThreadTimes, thread,
			uintptr(unsafe.Pointer(&created)), uintptr(unsafe.Pointer(&exited)),
			uintptr(unsafe.Pointer(&system)), uintptr(unsafe.Pointer(&user)))
	})
	return time.Duration(system+user) * 100, err
}

// Priority returns the level nearest to the thread's priority.
func Priority(id int64) (int, error) {
	value, err := exactPriority(id)
	return min(max(value, -2), 2), err
}

func exactPriority(id int64) (value int, err error) {
	err = withHandle(id, queryAccess, func(thread uintptr) error {
		priority, _, err := getThreadPriority.Call(thread)
		if int32(priority) == priorityError {
			return os.NewSyscallError(getThreadPriority.Name, err)
		}
		value = int(int32(priority))
		return nil
	})
	return value, err
}

// SavePriority returns a function that gives the thread exactly the priority that it has now.
func SavePriority(id int64) (restore func() error, err error) {
	value, err := exactPriority(id)
	return func() error { return SetPriority(id, value) }, err
}

// SetPriority moves the thread to a level, THREAD_PRIORITY_LOWEST to THREAD_PRIORITY_HIGHEST.
func SetPriority(id int64, level int) error {
	return withHandle(id, setAccess, func(thread uintptr) error {
		return callBool(setThreadPriority, thread, uintptr(level))
	})
}

// Affinity returns the CPUs of its processor group that the thread may run on, in ascending order.
func Affinity(id int64) ([]int, error) {
	var affinity groupAffinity
	err := withHandle(id, queryAccess, func(thread uintptr) error {
		return callBool(getThreadGroupAffinity, thread, uintptr(unsafe.Pointer(&affinity)))
	})
	var cpus []int
	for bit := range groupSize {
		if affinity.mask>>bit&1 != 0 {
			cpus = append(cpus, int(affinity.group)*groupSize+bit)
		}
	}
	return cpus, err
}

func setAffinity(id int64, cpus []int) error {
	affinity := groupAffinity{group: uint16(cpus[0] / groupSize)}
	for _, cpu := range cpus {
		if cpu/groupSize != int(affinity.group) {
			return unsupported("an affinity across processor groups")
		}
		affinity.mask |= 1 << (cpu % groupSize)
	}
	return withHandle(id, setAccess, func(thread uintptr) error {
		return callBool(setThreadGroupAffinity, thread, uintptr(unsafe.Pointer(&affinity)), 0)
	})
}
