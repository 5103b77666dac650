//go:build !linux

package osthread

// Only on Linux does one thread stand for the process, or for the parent of a child process.

func isFirst() bool     { return false }
func hasChildren() bool { return false }
