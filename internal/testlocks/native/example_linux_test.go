//go:build cgo

package native_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/testlocks/native"
)

func ExampleMutex() {
	var m native.Mutex
	fmt.Println(m.TryLock(), m.TryLock())
	// Output: true false
}
