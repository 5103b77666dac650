package stage_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/stage"
)

func ExampleMethod_Each() {
	fmt.Println((stage.Lock | stage.TryLockFor).Each())
	// Output: [Lock TryLockFor]
}
