package pthread

import (
	"os"
	"syscall"
	"unsafe"
)

//go:cgo_import_dynamic libc_pthread_self pthread_self "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_pthread_threadid_np pthread_threadid_np "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_pthread_setname_np pthread_setname_np "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_pthread_getschedparam pthread_getschedparam "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_pthread_setschedparam pthread_setschedparam "/usr/lib/libSystem.B.dylib"

var self, threadID, setName, getSchedParam, setSchedParam uintptr

// ThreadID returns the id of the calling thread.
func ThreadID() int64 {
	var id int64
	call(&threadID, 0, uintptr(unsafe.Pointer(&id)), 0) // It cannot fail for the caller.
	return id
}

// SetName names the calling thread.
func SetName(name string) error {
	text := append([]byte(name), 0)
	result, _, errno := syscall6(setName, uintptr(unsafe.Pointer(&text[0])), 0, 0, 0, 0, 0)
	if errno == 0 { // It fails either with -1 and errno, or with the error as its result.
		errno = syscall.Errno(int32(result))
	}
	return os.NewSyscallError("pthread_setname_np", asError(int32(errno)))
}

// SchedOther is the ordinary scheduling policy.
const SchedOther = 1

// A Schedule is a scheduling policy, followed by a struct sched_param.
// Its methods work on the calling thread, to which the caller must be locked.
type Schedule struct {
	Policy, Priority int32
	_                int32
}

// Get reads the thread's schedule into s.
func (s *Schedule) Get() error {
	code := call(&getSchedParam, callingThread(), uintptr(unsafe.Pointer(&s.Policy)), uintptr(unsafe.Pointer(&s.Priority)))
	return os.NewSyscallError("pthread_getschedparam", asError(code))
}

// Set makes s the thread's schedule.
func (s *Schedule) Set() error {
	code := call(&setSchedParam, callingThread(), uintptr(s.Policy), uintptr(unsafe.Pointer(&s.Priority)))
	return os.NewSyscallError("pthread_setschedparam", asError(code))
}

func callingThread() uintptr {
	thread, _, _ := syscall6(self, 0, 0, 0, 0, 0, 0)
	return thread
}
