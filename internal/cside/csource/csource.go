// Package csource holds the source of the C side of the global section. It
// compiles none of it: package cbridge does, and so may a C host.
package csource

import "embed"

// Files are threadcritical.h, threadcritical.c and the parts that it includes.
//
//go:embed *.h *.c
var Files embed.FS
