package testprograms_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/testprograms"
)

func ExampleProgram() {
	p := testprograms.All[0]
	fmt.Println(p.Name, p.Freezes, p.Background)
	// Output: lazy-load 1 false
}
