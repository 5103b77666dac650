package main

// #include "registry.h"
import "C"

import (
	"sync"

	"github.com/threadcritical/threadcritical/critical"
	_ "github.com/threadcritical/threadcritical/critical/cabi" // Joins the host's section.
)

// Register adds the plug-in's entry. The host calls it while holding the section,
// so this is a re-entry; it returns the depth that it reached.
//
//export Register
func Register(registry *C.struct_registry) C.int {
	critical.Enter()
	defer critical.Leave()
	for i, letter := range []byte("go-plugin\x00") {
		registry.names[registry.count][i] = C.char(letter)
	}
	registry.count++
	return C.int(critical.Global().Depth())
}

// Use counts a use of the registry on each of n goroutines.
//
//export Use
func Use(registry *C.struct_registry, n C.int) {
	var group sync.WaitGroup
	for range int(n) {
		group.Go(func() {
			critical.Do(func() { registry.uses++ })
		})
	}
	group.Wait()
}
