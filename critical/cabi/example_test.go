//go:build cgo

package cabi_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
)

// Levels taken in Go and in C add up. ctest.CallHolding stands for a C function that
// calls threadcritical_enter, a Go callback and threadcritical_leave.
func Example() {
	critical.Do(func() {
		fmt.Println("in Go:", critical.Global().Depth())
		ctest.CallHolding(func() {
			fmt.Println("called back from C:", critical.Global().Depth())
		})
	})
	// Output:
	// in Go: 1
	// called back from C: 2
}
