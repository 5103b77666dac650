package blocking_test

import (
	"fmt"

	"golang.org/x/sys/windows"

	"github.com/threadcritical/threadcritical/internal/sys/blocking"
)

func ExampleCall() {
	sleep := windows.NewLazySystemDLL("kernel32.dll").NewProc("SleepEx").Addr()
	fmt.Println(uint32(blocking.Call(sleep, 1, 0, 0, 0)))
	// Output: 0
}
