//go:build cgo

package ctest_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
)

func Example() {
	first, second := ctest.StartCounting(1000), ctest.StartCounting(1000)
	fmt.Println(first.Join()+second.Join(), *ctest.Count())
	// Output: 2000 2000
}
