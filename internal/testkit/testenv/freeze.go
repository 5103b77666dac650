package testenv

import (
	"runtime"
	"slices"
)

// CanFreeze reports whether the stress harness is able to freeze threads on this platform.
func CanFreeze() bool {
	platforms := []string{"linux/amd64", "linux/386", "linux/arm64", "windows/amd64"}
	return slices.Contains(platforms, runtime.GOOS+"/"+runtime.GOARCH) && !Emulated()
}
