//go:build cgo

package torturec

import (
	"fmt"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

func TestSpinLock(t *testing.T) {
	stress.Run(t, func() *SpinLock { return new(SpinLock) }, stress.SuspendSafe(), stress.Duration(time.Second))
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
