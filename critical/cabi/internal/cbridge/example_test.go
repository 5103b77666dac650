//go:build cgo

package cbridge_test

import (
	"fmt"

	_ "github.com/threadcritical/threadcritical/critical/cabi/internal/cbridge"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
)

// The import alone moves the global section into C's memory.
func Example() {
	fmt.Println(lockstate.GlobalSection().Section.Lock.SharedWithC())
	// Output: true
}
