package tracer

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Steps reports whether a walk visits every instruction, and not just a sample.
const Steps = true

type system struct {
	stats map[int]*os.File
	walkCache
}

// TuneThread makes the calling thread, and a child that it starts, quick to get a processor
// on a busy machine, where each step would otherwise wait out another program's time slice.
// It takes no privilege and no larger share. The thread must end when its work does.
func TuneThread() {
	// Both are only hints: a refusal, or a kernel before 6.12, just makes walks slower.
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Microsecond), 0, 0, 0)
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil {
		attributes.Runtime = uint64(100 * time.Microsecond)
		_ = unix.SchedSetAttr(0, attributes, 0)
	}
}

// Close frees what p holds. Release its walkers first.
func (p *Process) Close() {
	for _, stat := range p.stats {
		_ = stat.Close() // Only read.
	}
}

// Asleep reports whether thread tid is waiting in the kernel.
func (p *Process) Asleep(tid int) bool { return p.state(tid) == 'S' }

// Busy reports whether any thread is running, or is waiting for a processor.
func (p *Process) Busy() bool {
	return slices.ContainsFunc(threadsOf(p.pid), func(tid int) bool { return slices.Contains([]byte("RD"), p.state(tid)) })
}

func threadsOf(pid int) (tids []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // A child that has ended has none.
	for _, entry := range entries {
		if tid, err := strconv.Atoi(entry.Name()); err == nil {
			tids = append(tids, tid)
		}
	}
	return tids
}

// state returns the letter that proc(5) gives thread tid, or 0.
func (p *Process) state(tid int) byte {
	stat := p.stats[tid]
	if stat == nil {
		var err error
		if stat, err = os.Open(fmt.Sprintf("/proc/%d/task/%d/stat", p.pid, tid)); err != nil {
			return 0
		}
		if p.stats == nil {
			p.stats = map[int]*os.File{}
		}
		p.stats[tid] = stat
	}
	var line [64]byte // "tid (name) S", where the name has at most 15 bytes
	n, _ := stat.ReadAt(line[:], 0)
	if state := bytes.LastIndexByte(line[:n], ')') + 2; state < n {
		return line[state]
	}
	return 0
}

// Disturb interrupts thread tid for a moment, with a signal that Go handles and
// otherwise ignores. It does not learn where the thread was, and returns 0.
func (p *Process) Disturb(tid int) (pc uintptr, err error) {
	return 0, unix.Tgkill(p.pid, tid, unix.SIGURG)
}
