package event_test

import (
	"context"
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/event"
)

func ExampleAuto() {
	var work event.Auto
	work.Set()
	work.Set() // Adds nothing: one wait will see to both.
	fmt.Println(work.WaitFor(time.Second), work.WaitFor(time.Millisecond))
	// Output: true false
}

func ExampleManual() {
	var (
		loaded event.Manual
		config string
	)
	go func() {
		config = "ready"
		loaded.Set()
	}()
	loaded.Wait()
	<-loaded.Done() // It stays set, and works in a select too.
	fmt.Println(config)
	// Output: ready
}

func ExampleWaitAny() {
	var (
		work event.Auto
		quit event.Manual
	)
	work.Set()
	for {
		switch i, err := event.WaitAny(context.Background(), &work, &quit); i {
		case 0:
			fmt.Println("working")
			go quit.Set()
		case 1:
			fmt.Println("quitting")
			return
		default:
			fmt.Println(err)
			return
		}
	}
	// Output:
	// working
	// quitting
}
