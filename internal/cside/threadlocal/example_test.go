package threadlocal_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/cside/threadlocal"
)

// Callers fall back on a cgo call, and pass its result to Locate. Package cbridge
// does so, and its test checks this package against the C compiler.
func Example() {
	var variable threadlocal.Variable
	if threadlocal.Find(&variable) == nil {
		fmt.Println("ask C")
	}
	// Output: ask C
}
