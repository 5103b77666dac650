package main

import (
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/threadcritical/threadcritical/internal/cside/csource"
)

const headerUsage = `Usage: threadcritical header [directory]

Writes the C files of the global section to the directory, or the current one,
replacing earlier copies.

  threadcritical.h    for all C and C++ code that takes the section
  threadcritical.c    for a program or library without Go in it; cgo ignores it
  threadcritical_*.h  included by threadcritical.c
`

func runHeader(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("threadcritical header", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		say(stdout, headerUsage)
		return 0
	}
	if err == nil && flags.NArg() > 1 {
		err = errors.New("give one directory at most")
	}
	if err != nil {
		say(stderr, "threadcritical header: %v\n\n%s", escaped(err), headerUsage)
		return exitUsage
	}
	if err := writeCFiles(filepath.Clean(flags.Arg(0))); err != nil {
		say(stderr, "threadcritical header: %v\n", escaped(err))
		return 1
	}
	return 0
}

// writeCFiles is os.CopyFS, except that it replaces files.
func writeCFiles(dir string) error {
	return fs.WalkDir(csource.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, name), 0o777)
		}
		text, err := csource.Files.ReadFile(name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), text, 0o666)
	})
}
