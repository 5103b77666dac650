// Package nativelock wraps locks that are written in C, to test the stress harness on them.
// It is empty without cgo, and on systems other than Linux.
package nativelock
