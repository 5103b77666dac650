package csource_test

import (
	"fmt"
	"io/fs"

	"github.com/threadcritical/threadcritical/internal/cside/csource"
)

func Example() {
	fmt.Println(fs.Glob(csource.Files, "threadcritical.?"))
	// Output: [threadcritical.c threadcritical.h] <nil>
}
