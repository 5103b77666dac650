package child_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/stress/internal/child"
)

func ExampleMethod_Each() {
	fmt.Println((child.Lock | child.TryLockFor).Each())
	// Output: [Lock TryLockFor]
}
