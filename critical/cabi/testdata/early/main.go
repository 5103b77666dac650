// Early starts while a thread from a C constructor holds the global section.
package main

// extern int saw_sleeper;
import "C"

import (
	_ "github.com/threadcritical/threadcritical/critical/cabi"
	"github.com/threadcritical/threadcritical/critical/cabi/testdata/early/first"
	_ "github.com/threadcritical/threadcritical/internal/cside/csource" // Has this package rebuilt when the headers change.
)

//export Report
func Report() {
	println("blocked:", C.saw_sleeper == 1, "depth:", first.Depth, "free tries:", first.FreeTries)
}

func main() { Report() }
