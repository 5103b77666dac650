//go:build cgo

package torturec

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

func TestSpinLock(t *testing.T) {
	options := []stress.Option{stress.Duration(time.Second)}
	// On the platform that CI relies on, a scenario that cannot run must fail the job.
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		options = append(options, stress.AllowSkips())
	}
	stress.Run(t, func() *SpinLock { return new(SpinLock) }, options...)
}

func ExampleSpinLock() {
	var l SpinLock
	l.Lock()
	fmt.Println(l.TryLock())
	l.Unlock()
	fmt.Println(l.TryLock())
	// Output:
	// false
	// true
}
