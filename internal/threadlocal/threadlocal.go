// Package threadlocal finds the C library's storage for the calling thread,
// without the cost of a cgo call.
package threadlocal
