package thread

import (
	"errors"
	"fmt"
	"strings"

	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

// The range of [Options].StackSize.
const (
	MinStackSize int64 = 64 << 10
	MaxStackSize int64 = 2 << 30
)

const maxNameBytes = 1024

// Options describe a thread. A zero field leaves that setting as the system has it.
// An option that cannot be honoured fails Start or Attach.
type Options struct {
	// Name shows in listings, top -H and debuggers. It has at most 1,024 bytes and no NUL.
	// Linux shows the first 15 bytes and macOS the first 63. On Linux the name of the
	// process's first thread shows only in this package, or it would rename the process.
	Name string

	// Priority is relative to that of the process. On Linux, raising it needs
	// CAP_SYS_NICE or RLIMIT_NICE.
	Priority Priority

	// Affinity lists the CPUs, numbered from 0, that the thread may run on. All must be available.
	Affinity []int

	// StackSize is the size in bytes of the native stack, which C calls run on; Go code
	// has its own. It is rounded up to pages, and to the least that the system allows.
	//
	// On Unix it needs cgo. On Windows, Go's runtime takes at most 64 MiB. It cannot be used
	// in a synctest bubble or by an initialiser: Go lets no such thread in before main begins.
	StackSize int64

	// Group is the group that the thread joins.
	Group *Group
}

// A Priority is a thread's claim on the CPU, relative to that of the process.
type Priority int

// The priorities. One step is 5 nice values on Linux, and one THREAD_PRIORITY level on Windows.
const (
	Lowest Priority = iota - 2
	Low
	Normal
	High
	Highest
)

// String returns the priority's name in lower case.
func (p Priority) String() string {
	if p.check() != nil {
		return fmt.Sprintf("Priority(%d)", int(p))
	}
	return [...]string{"lowest", "low", "normal", "high", "highest"}[p-Lowest]
}

func (p Priority) check() error {
	if p < Lowest || p > Highest {
		return fmt.Errorf("priority %d is out of range, %d to %d", int(p), int(Lowest), int(Highest))
	}
	return nil
}

func (o *Options) check() error {
	if o.StackSize != 0 && (o.StackSize < MinStackSize || o.StackSize > MaxStackSize) {
		return fmt.Errorf("stack size %d is out of range, 64 KiB to 2 GiB", o.StackSize)
	}
	return errors.Join(checkName(o.Name), o.Priority.check(), checkCPUs(o.Affinity))
}

func checkName(name string) error {
	if len(name) > maxNameBytes {
		return fmt.Errorf("the name has %d bytes, and the limit is %d", len(name), maxNameBytes)
	}
	if strings.ContainsRune(name, 0) {
		return errors.New("the name contains a NUL byte")
	}
	return nil
}

func checkCPUs(cpus []int) error {
	if len(cpus) > osthread.MaxCPUs {
		return fmt.Errorf("%d CPUs are listed, and the limit is %d", len(cpus), osthread.MaxCPUs)
	}
	for _, cpu := range cpus {
		if cpu < 0 || cpu >= osthread.MaxCPUs {
			return fmt.Errorf("CPU %d is out of range, 0 to %d", cpu, osthread.MaxCPUs-1)
		}
	}
	return nil
}
