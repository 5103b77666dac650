package race_test

import (
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/threadcritical/threadcritical/internal/goruntime/race"
)

// The detector does not see the flag, so it is told of the order that the flag gives.
func Example() {
	var (
		ready   atomic.Bool
		message string
	)
	go func() {
		message = "hello"
		race.Release(&ready)
		race.Disable()
		ready.Store(true)
		race.Enable()
	}()
	for seen := false; !seen; runtime.Gosched() {
		race.Disable()
		seen = ready.Load()
		race.Enable()
	}
	race.Acquire(&ready)
	fmt.Println(message)
	// Output: hello
}
