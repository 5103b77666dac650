package testlocks_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/testlocks"
)

func ExampleBroken() {
	specimen := testlocks.Broken()[0]
	fmt.Println(specimen.Name, "breaks", specimen.Breaks)
	// Output: test-then-set breaks exclusion
}
