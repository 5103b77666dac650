package libproc

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"
)

//go:linkname call syscall.syscall6
//go:uintptrescapes
func call(function, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, errno syscall.Errno)

//go:cgo_import_dynamic libproc_pidinfo proc_pidinfo "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libproc_self pthread_self "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libproc_setname pthread_setname_np "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libproc_setschedparam pthread_setschedparam "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libproc_threadid pthread_threadid_np "/usr/lib/libSystem.B.dylib"

// The addresses of the trampolines, filled in by the assembler.
var pidinfoAddr, selfAddr, setnameAddr, setschedparamAddr, threadidAddr uintptr

const (
	flavorThreadInfo = 15 // PROC_PIDTHREADID64INFO
	flavorThreadIDs  = 28 // PROC_PIDLISTTHREADIDS
	schedOther       = 1
)

// ThreadInfo is struct proc_threadinfo.
type ThreadInfo struct {
	UserTime, SystemTime time.Duration
	_                    [6]int32
	Priority             int32
	_                    int32
	Name                 [64]byte
}

// ThreadID returns the id of the calling thread.
func ThreadID() int64 {
	var id int64
	_, _, _ = call(threadidAddr, 0, uintptr(unsafe.Pointer(&id)), 0, 0, 0, 0) // It cannot fail for the caller.
	return id
}

// pidinfo returns the number of bytes filled in. proc_pidinfo reports failure
// as 0 rather than -1, so errno is not captured.
func pidinfo(flavor uintptr, arg int64, buffer unsafe.Pointer, size uintptr) (int, error) {
	filled, _, _ := call(pidinfoAddr, uintptr(os.Getpid()), flavor, uintptr(arg), uintptr(buffer), size, 0)
	if int32(filled) <= 0 {
		return 0, errors.New("proc_pidinfo failed")
	}
	return int(int32(filled)), nil
}

// Thread describes one thread of this process.
func Thread(id int64) (ThreadInfo, error) {
	var info ThreadInfo
	_, err := pidinfo(flavorThreadInfo, id, unsafe.Pointer(&info), unsafe.Sizeof(info))
	return info, err
}

// Threads returns the ids of this process's threads.
func Threads() ([]int64, error) {
	const idSize = 8
	for room := 256; ; room *= 2 {
		ids := make([]int64, room)
		filled, err := pidinfo(flavorThreadIDs, 0, unsafe.Pointer(&ids[0]), uintptr(room*idSize))
		if count := filled / idSize; count < room {
			return ids[:count], err
		}
	}
}

// SetName names the calling thread.
func SetName(name string) error {
	text := append([]byte(name), 0)
	result, _, errno := call(setnameAddr, uintptr(unsafe.Pointer(&text[0])), 0, 0, 0, 0, 0)
	return failure("pthread_setname_np", result, errno)
}

// SetPriority sets the calling thread's priority under the ordinary scheduling policy.
//
// Preconditions: the caller is locked to its thread.
func SetPriority(priority int32) error {
	self, _, _ := call(selfAddr, 0, 0, 0, 0, 0, 0)
	param := [2]int32{priority} // struct sched_param
	result, _, errno := call(setschedparamAddr, self, schedOther, uintptr(unsafe.Pointer(&param)), 0, 0, 0)
	return failure("pthread_setschedparam", result, errno)
}

// failure covers both conventions: -1 with errno set, and the error number as the result.
func failure(function string, result uintptr, errno syscall.Errno) error {
	if int32(result) == 0 {
		return nil
	}
	if errno == 0 {
		errno = syscall.Errno(int32(result))
	}
	return os.NewSyscallError(function, errno)
}
