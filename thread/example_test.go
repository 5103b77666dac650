//go:build !wasm

package thread_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/thread"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The holder of a lock can always suspend a contender for it.
func Example() {
	ctx := context.Background()
	critical.Enter()
	contender := thread.New(func(*thread.Thread) error {
		critical.Do(func() { fmt.Println("the contender has the section") })
		return nil
	}, thread.Options{})
	must(contender.Start())

	must(contender.Suspend(ctx))
	critical.Leave()
	critical.Do(func() { fmt.Println("the contender is", contender.State()) })

	must(contender.Resume())
	must(contender.Join(ctx))
	// Output:
	// the contender is suspended
	// the contender has the section
}

// A thread with no function of its own serves bound calls.
func ExampleThread_Call() {
	ui := thread.New(nil, thread.Options{})
	must(ui.Start())
	defer ui.Interrupt(nil)

	must(ui.Call(context.Background(), func() error {
		fmt.Println("on the UI thread:", thread.Current() == ui)
		return nil
	}))
	// Output: on the UI thread: true
}

// A watchdog ends a runaway script.
func ExampleThread_Interrupt() {
	script := thread.New(func(self *thread.Thread) error {
		for {
			if err := self.Safepoint(); err != nil {
				return err
			}
		}
	}, thread.Options{})
	must(script.Start())

	time.AfterFunc(10*time.Millisecond, func() { script.Interrupt(errors.New("out of time")) })
	fmt.Println(script.Join(context.Background()))
	// Output: out of time
}

func ExampleGroup() {
	var world thread.Group
	for range 2 {
		worker := thread.New(nil, thread.Options{Group: &world})
		must(worker.Start())
		defer worker.Interrupt(nil)
	}

	must(world.Suspend(context.Background()))
	for _, worker := range world.Threads() {
		fmt.Println(worker.State())
	}
	must(world.Resume())
	// Output:
	// suspended
	// suspended
}
