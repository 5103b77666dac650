//go:build !windows && !(unix && cgo)

package osthread

func spawnWithStack(int64, func()) error { return unsupported("a stack size without cgo") }

// StackSize returns the size of the calling thread's native stack.
func StackSize() (int64, error) { return 0, unsupported("a stack size without cgo") }
