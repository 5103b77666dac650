//go:build !linux && !windows && !darwin

package osthread

import "time"

// Self returns 0: threads have no id here.
func Self() int64 { return 0 }

// All returns the ids of the process's threads.
func All() ([]int64, error) { return nil, unsupported("listing OS threads") }

// Name returns the name that the system has for the thread.
func Name(int64) (string, error) { return "", unsupported("thread names") }

// SetName names the thread.
func SetName(int64, string) error { return unsupported("thread names") }

// CPUTime returns the user and system time that the thread has used.
func CPUTime(int64) (time.Duration, error) { return 0, unsupported("thread CPU time") }

// Priority returns the level nearest to the thread's priority.
func Priority(int64) (int, error) { return 0, unsupported("thread priority") }

// SetPriority moves the thread to a level.
func SetPriority(int64, int) error { return unsupported("thread priority") }

// SavePriority returns a function that gives the thread exactly the priority that it has now.
func SavePriority(int64) (restore func() error, err error) {
	return nil, unsupported("thread priority")
}
