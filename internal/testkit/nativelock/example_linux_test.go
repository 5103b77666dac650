//go:build cgo

package nativelock_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/testkit/nativelock"
)

func ExampleMutex() {
	var m nativelock.Mutex
	fmt.Println(m.TryLock(), m.TryLock())
	// Output: true false
}
