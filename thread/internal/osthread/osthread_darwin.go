package osthread

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/thread/internal/libproc"
)

const (
	maxNameBytes = 63

	// The ordinary scheduling policy runs from 15 to 47.
	normalPriority   = 31
	priorityPerLevel = 8
)

// Self returns the id of the calling thread.
func Self() int64 { return libproc.ThreadID() }

// All returns the ids of the process's threads.
func All() ([]int64, error) { return libproc.Threads() }

// Name returns the name that the system has for the thread.
func Name(id int64) (string, error) {
	info, err := libproc.Thread(id)
	return unix.ByteSliceToString(info.Name[:]), err
}

// SetName names the thread, which must be the caller's, with as much of name as the system keeps.
func SetName(id int64, name string) error {
	return onSelf(id, func() error { return libproc.SetName(cut(name, maxNameBytes)) })
}

// CPUTime returns the user and system time that the thread has used.
func CPUTime(id int64) (time.Duration, error) {
	info, err := libproc.Thread(id)
	return info.UserTime + info.SystemTime, err
}

// Priority returns the level nearest to the thread's priority.
func Priority(id int64) (int, error) {
	info, err := libproc.Thread(id)
	if err != nil {
		return 0, err
	}
	return nearestLevel(int(info.Priority)-normalPriority, priorityPerLevel), nil
}

// SetPriority moves the thread, which must be the caller's, to a level.
func SetPriority(id int64, level int) error {
	return onSelf(id, func() error { return libproc.SetPriority(int32(normalPriority + level*priorityPerLevel)) })
}

func onSelf(id int64, change func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if id != Self() {
		return unsupported("changing another thread")
	}
	return change()
}
