package tracer

import (
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// usersNativeCode reports whether pc, which is not Go, is surely a lock's. The runtime calls
// DLLs too, and under the race detector most C code in the executable is the detector's.
func (p *Process) usersNativeCode(pc uintptr) bool {
	return inExecutable(pc-p.slide) && !raceDetector()
}

var raceDetector = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return !ok || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
})

var executable = sync.OnceValue(func() (info windows.ModuleInfo) {
	var module windows.Handle
	if windows.GetModuleHandleEx(0, nil, &module) == nil {
		// On failure the image is empty, and no C code is sampled.
		_ = windows.GetModuleInformation(windows.CurrentProcess(), module, &info, uint32(unsafe.Sizeof(info)))
	}
	return info
})

func inExecutable(pc uintptr) bool {
	return pc-executable().BaseOfDll < uintptr(executable().SizeOfImage)
}
