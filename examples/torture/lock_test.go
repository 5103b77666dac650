package torture

import (
	"flag"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

var duration = flag.Duration("torture", time.Second, "time to spend probing the lock")

func TestTicketLock(t *testing.T) {
	options := []stress.Option{
		stress.Duration(*duration),
		// Strict order means that a frozen waiter holds up all those behind it.
		stress.ExpectFailure(stress.Reacquire, stress.Wake, stress.FrozenWaiters),
	}
	// On the platform that CI relies on, a scenario that cannot run must fail the job.
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		options = append(options, stress.AllowSkips())
	}
	stress.Run(t, func() *TicketLock { return new(TicketLock) }, options...)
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
