//go:build !(linux && (amd64 || 386 || arm64)) && !(windows && amd64)

package tracer

import (
	"fmt"
	"runtime"
)

type walkMemory struct{} //nolint:unused // Linux embeds it on every architecture.

// Walk fails: threads cannot be frozen on this platform.
func (p *Process) Walk(int, WalkOptions) (Walker, error) {
	return nil, fmt.Errorf("freezing a thread is not supported on %s/%s", runtime.GOOS, runtime.GOARCH)
}
