package identity_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
)

func Example() {
	fmt.Println("C is linked:", identity.CurrentThread != nil)
	// Output: C is linked: false
}
