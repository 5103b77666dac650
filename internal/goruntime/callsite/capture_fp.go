//go:build amd64 || arm64

package callsite

// Capture sets s to the calls that led to the calling function, which must not be inlined.
// It follows frame pointers, which takes a few nanoseconds where [runtime.Callers] takes hundreds.
//
//go:noescape
func Capture(s *Site)
