package torture

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

var duration = flag.Duration("torture", time.Second, "time to spend probing the lock")

func TestTicketLock(t *testing.T) {
	stress.Run(t, func() *TicketLock { return new(TicketLock) }, stress.Duration(*duration),
		// Strict order means that a frozen waiter holds up all those behind it. The lock promises
		// no better, so this could be left out; naming the scenario shows the report, under -v.
		stress.ExpectFailure(stress.Reacquire))
}

func ExampleTicketLock() {
	var l TicketLock
	l.Lock()
	fmt.Println(l.TryLock())
	l.Unlock()
	fmt.Println(l.TryLock())
	// Output:
	// false
	// true
}
