// Package csource embeds the C source of the global section, for the command that writes
// it out. It compiles none of it: package cabi does, and so may any C project.
package csource

import "embed"

// Files are threadcritical.h, threadcritical.c and the parts that it includes.
//
//go:embed *.h *.c
var Files embed.FS
