package osthread

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	maxNameBytes = 15
	nicePerLevel = 5
)

// Self returns the id of the calling thread.
func Self() int64 { return int64(unix.Gettid()) }

// All returns the ids of the process's threads.
func All() ([]int64, error) {
	entries, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		if ids[i], err = strconv.ParseInt(entry.Name(), 10, 64); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func namePath(id int64) string { return fmt.Sprintf("/proc/self/task/%d/comm", id) }

// Name returns the name that the system has for the thread.
func Name(id int64) (string, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if id == Self() {
		var name [maxNameBytes + 1]byte
		err := prctl(unix.PR_GET_NAME, &name[0])
		return unix.ByteSliceToString(name[:]), err
	}
	name, err := os.ReadFile(namePath(id))
	return strings.TrimSuffix(string(name), "\n"), err
}

// SetName names the thread, with as much of name as the system keeps.
// That is nothing for the first thread, whose name is the name of the process.
func SetName(id int64, name string) error {
	text := append([]byte(cut(name, maxNameBytes)), 0)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	switch id {
	case int64(os.Getpid()):
		return nil
	case Self():
		return prctl(unix.PR_SET_NAME, &text[0])
	default:
		return os.WriteFile(namePath(id), text, 0)
	}
}

// prctl reaches only the calling thread, but needs no /proc.
func prctl(option uintptr, name *byte) error {
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, option, uintptr(unsafe.Pointer(name)), 0); errno != 0 {
		return os.NewSyscallError("prctl", errno)
	}
	return nil
}

// CPUTime returns the user and system time that the thread has used.
func CPUTime(id int64) (time.Duration, error) {
	const perThreadSchedClock = 6 // The low bits of the id that pthread_getcpuclockid gives.
	var used unix.Timespec
	err := unix.ClockGettime(^int32(id)<<3|perThreadSchedClock, &used)
	return time.Duration(used.Nano()), os.NewSyscallError("clock_gettime", err)
}

// processNice is read once, so that changing the first thread does not move the scale.
var processNice = sync.OnceValues(func() (int, error) { return nice(int64(os.Getpid())) })

func nice(id int64) (int, error) {
	biased, err := unix.Getpriority(unix.PRIO_PROCESS, int(id))
	return 20 - biased, os.NewSyscallError("getpriority", err)
}

func setNice(id int64, value int) error {
	return os.NewSyscallError("setpriority", unix.Setpriority(unix.PRIO_PROCESS, int(id), value))
}

// Priority returns the level nearest to the thread's priority.
func Priority(id int64) (int, error) {
	base, err := processNice()
	if err != nil {
		return 0, err
	}
	own, err := nice(id)
	if err != nil {
		return 0, err
	}
	return nearestLevel(base-own, nicePerLevel), nil
}

// SetPriority moves the thread to a level. Any move up needs CAP_SYS_NICE or RLIMIT_NICE.
func SetPriority(id int64, level int) error {
	base, err := processNice()
	if err != nil {
		return err
	}
	return setNice(id, base-level*nicePerLevel)
}

// SavePriority returns a function that gives the thread exactly the priority that it has now.
func SavePriority(id int64) (restore func() error, err error) {
	value, err := nice(id)
	return func() error { return setNice(id, value) }, err
}

// Affinity returns the CPUs that the thread may run on, in ascending order.
func Affinity(id int64) ([]int, error) {
	set := unix.NewCPUSet(MaxCPUs)
	if err := unix.SchedGetaffinityDynamic(int(id), set); err != nil {
		return nil, os.NewSyscallError("sched_getaffinity", err)
	}
	var cpus []int
	for cpu, count := 0, set.Count(); len(cpus) < count; cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

func setAffinity(id int64, cpus []int) error {
	set := unix.NewCPUSet(MaxCPUs)
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinityDynamic(int(id), set))
}
