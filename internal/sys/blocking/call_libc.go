//go:build darwin || openbsd

package blocking

import (
	"syscall"
	_ "unsafe" // for go:linkname
)

// Call returns function(a, b, c, d). The function must not call back into Go.
//
//go:uintptrescapes
func Call(function, a, b, c, d uintptr) uintptr {
	// Coverage counts rawSyscall6 with atomics, which the race detector cannot follow without a P.
	raceDisable()
	defer raceEnable()
	return callWithoutP(function, a, b, c, d)
}

//go:nosplit
//go:norace
func callWithoutP(function, a, b, c, d uintptr) uintptr {
	entersyscallblock()
	result, _, _ := rawSyscall6(function, a, b, c, d, 0, 0)
	exitsyscall()
	return result
}

//go:linkname rawSyscall6 syscall.rawSyscall6
func rawSyscall6(function, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)
