//go:build linux || windows || darwin

package osthread_test

import (
	"fmt"
	"log"

	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

func ExampleSpawn() {
	done := make(chan struct{})
	err := osthread.Spawn(0, func() {
		defer close(done)
		fmt.Println(osthread.SetName(osthread.Self(), "mixer"))
		fmt.Println(osthread.Name(osthread.Self()))
	})
	if err != nil {
		log.Fatal(err)
	}
	<-done
	// Output:
	// <nil>
	// mixer <nil>
}
