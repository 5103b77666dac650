package tracer_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

func ExampleCulprit() {
	frame, _ := tracer.Culprit([]tracer.Frame{
		{Function: "golang.org/x/sys/unix.Nanosleep", File: "/mod/unix/zsyscall_linux.go", Line: 1400},
		{Function: "example.com/lock.(*Lock).Lock", File: "/src/lock/lock.go", Line: 12},
	})
	fmt.Println(frame.File, frame.Line)
	// Output: /src/lock/lock.go 12
}
