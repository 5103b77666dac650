// Gohost holds the global section in Go as it loads a library with a copy of the C side.
package main

/*
#cgo windows CFLAGS: -I${SRCDIR}/../windows
#include "../library.h"

static int depth_in_library(char *path) { return load(path).depth(); }
*/
import "C"

import (
	"fmt"
	"os"

	"github.com/threadcritical/threadcritical/critical"
	_ "github.com/threadcritical/threadcritical/critical/cabi"
)

func main() {
	critical.Do(func() { fmt.Println("depth", C.depth_in_library(C.CString(os.Args[1]))) })
}
