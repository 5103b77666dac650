// Command threadcritical tortures locks. Run "threadcritical help" for its subcommands.
package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/threadcritical/threadcritical/internal/sys/terminal"
)

// A subcommand runs with the arguments that follow its name, and returns the exit code.
type subcommand struct {
	name, summary string
	run           func(args []string, stdout, stderr io.Writer) int
}

var subcommands = []subcommand{
	{"stress", "freeze threads inside locks, and report which locks keep working", runStress},
	{"header", "write out the C files of the global section", runHeader},
}

// exitUsage is the exit code for a bad command line, as in package flag.
const exitUsage = 2

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		usage(stderr)
		return exitUsage
	}
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		usage(stdout)
		return 0
	}
	for _, command := range subcommands {
		if command.name == args[0] {
			return command.run(args[1:], stdout, stderr)
		}
	}
	say(stderr, "threadcritical: unknown command %q\n\n", args[0])
	usage(stderr)
	return exitUsage
}

func usage(w io.Writer) {
	say(w, "Usage: threadcritical <command> [flags]\n\nCommands:\n")
	for _, command := range subcommands {
		say(w, "  %-8s %s\n", command.name, command.summary)
	}
	say(w, "\nRun \"threadcritical <command> -h\" for a command's flags.\n")
}

// escaped returns err's text with nothing that a terminal would obey. Packages flag and os
// repeat the user's words as they came.
func escaped(err error) string { return terminal.Escape(err.Error()) }

// say prints a message whose loss could not be reported anywhere.
func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
