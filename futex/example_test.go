package futex_test

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/futex"
)

// A latch in four bytes: it opens once, and frees everyone who waits for it.
func Example() {
	var open atomic.Uint32
	var message string
	go func() {
		message = "ready"
		open.Store(1)
		futex.WakeAll(&open)
	}()

	for open.Load() == 0 {
		futex.Wait(&open, 0)
	}
	fmt.Println(message)
	// Output: ready
}

func ExampleWaitFor() {
	var word atomic.Uint32
	fmt.Println(futex.WaitFor(&word, 0, time.Millisecond))
	word.Store(1)
	fmt.Println(futex.WaitFor(&word, 0, time.Hour))
	// Output:
	// false
	// true
}
