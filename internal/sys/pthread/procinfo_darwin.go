package pthread

import (
	"time"
	"unsafe"
)

// The kinds of question that proc_pidinfo answers.
const (
	flavorTaskInfo   = 4  // PROC_PIDTASKINFO
	flavorThreadInfo = 15 // PROC_PIDTHREADID64INFO
	flavorThreadIDs  = 28 // PROC_PIDLISTTHREADIDS
)

// ThreadInfo is struct proc_threadinfo.
type ThreadInfo struct {
	UserTime, SystemTime time.Duration
	_                    [6]int32
	Priority             int32 // On the same scale as TaskPriority.
	_                    int32
	Name                 [64]byte
}

// Thread describes one thread of this process.
func Thread(id int64) (ThreadInfo, error) {
	var info ThreadInfo
	_, err := processInfo(flavorThreadInfo, id, unsafe.Pointer(&info), unsafe.Sizeof(info))
	return info, err
}

// Threads returns the ids of this process's threads.
func Threads() ([]int64, error) {
	const idSize = 8
	for room := 256; ; room *= 2 {
		ids := make([]int64, room)
		filled, err := processInfo(flavorThreadIDs, 0, unsafe.Pointer(&ids[0]), uintptr(room*idSize))
		if count := filled / idSize; count < room {
			return ids[:count], err
		}
	}
}

// TaskPriority returns the priority of this process, from which those of its threads are reckoned.
func TaskPriority() (int32, error) {
	var info struct { // struct proc_taskinfo
		_        [6]uint64
		_        [11]int32
		priority int32
	}
	_, err := processInfo(flavorTaskInfo, 0, unsafe.Pointer(&info), unsafe.Sizeof(info))
	return info.priority, err
}
