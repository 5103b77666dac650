package record_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

func ExampleObserver() {
	observer := record.Observer{Lock: &lockstate.GlobalSection().Section.Lock, Mode: record.Section}
	defer observer.Lock.Join().Leave()
	observer.BeforeSleep()
	fmt.Println("waiting for", record.Waits()[0].Name())
	observer.End()
	fmt.Println(len(record.Waits()), "waits")
	// Output:
	// waiting for the global section
	// 0 waits
}
