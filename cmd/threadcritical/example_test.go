package main

import "os"

func Example() {
	run([]string{"help"}, os.Stdout, os.Stderr)
	// Output:
	// Usage: threadcritical <command> [flags]
	//
	// Commands:
	//   stress   freeze threads inside locks, and report which locks keep working
	//   header   write out the C files of the global section
	//
	// Run "threadcritical <command> -h" for a command's flags.
}
