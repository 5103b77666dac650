//go:build !(386 || arm || mips || mipsle)

package kernel

import (
	"time"

	"golang.org/x/sys/unix"
)

const sysFutex = unix.SYS_FUTEX

func timespec(d time.Duration) unix.Timespec { return unix.NsecToTimespec(int64(d)) }
