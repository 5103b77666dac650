package osthread

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/sys/pthread"
)

const (
	maxNameBytes = 63

	// pthread_setschedparam takes 15 to 47, and the kernel reads 31 as the task's own priority.
	normalPriority   = 31
	priorityPerLevel = 8
)

// Self returns the id of the calling thread.
func Self() int64 { return pthread.ThreadID() }

// All returns the ids of the process's threads.
func All() ([]int64, error) { return pthread.Threads() }

// Name returns the name that the system has for the thread.
func Name(id int64) (string, error) {
	info, err := pthread.Thread(id)
	return unix.ByteSliceToString(info.Name[:]), err
}

// SetName names the thread, which must be the caller's, with as much of name as the system keeps.
func SetName(id int64, name string) error {
	return onSelf(id, func() error { return pthread.SetName(cut(name, maxNameBytes)) })
}

// CPUTime returns the user and system time that the thread has used.
func CPUTime(id int64) (time.Duration, error) {
	info, err := pthread.Thread(id)
	return info.UserTime + info.SystemTime, err
}

// Priority returns the level nearest to the thread's priority.
func Priority(id int64) (int, error) {
	info, err := pthread.Thread(id)
	if err != nil {
		return 0, err
	}
	base, err := pthread.TaskPriority()
	if err != nil {
		return 0, err
	}
	return nearestLevel(int(info.Priority-base), priorityPerLevel), nil
}

// SetPriority moves the thread, which must be the caller's, to a level.
func SetPriority(id int64, level int) error {
	schedule := pthread.Schedule{Policy: pthread.SchedOther, Priority: int32(normalPriority + level*priorityPerLevel)}
	return onSelf(id, schedule.Set)
}

// SavePriority returns a function that gives the thread, which must be
// the caller's both times, exactly the priority that it has now.
func SavePriority(id int64) (restore func() error, err error) {
	var schedule pthread.Schedule
	err = onSelf(id, schedule.Get)
	return func() error { return onSelf(id, schedule.Set) }, err
}

func onSelf(id int64, use func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if id != Self() {
		return unsupported("changing another thread")
	}
	return use()
}
