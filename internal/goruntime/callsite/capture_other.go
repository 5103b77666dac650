//go:build !amd64 && !arm64

package callsite

import "runtime"

// Capture sets s to the calls that led to the calling function, which must not be inlined.
func Capture(s *Site) { clear(s[runtime.Callers(3, s[:]):]) }
