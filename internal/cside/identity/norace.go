//go:build !race

package identity

// OrderWithC does nothing without the race detector.
func OrderWithC() {}
