//go:build cgo

package cabi

import "github.com/threadcritical/threadcritical/internal/cside/identity"

// A plug-in of package plugin uses its host's copy of every Go package. If the host
// has the global section without this package, C and Go would not exclude each other.
func init() {
	if identity.CurrentThread == nil {
		panic("cabi: a Go plug-in imports critical/cabi, so the program that opens it must too")
	}
}
