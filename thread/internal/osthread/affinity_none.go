//go:build !linux && !windows

package osthread

import "fmt"

// Affinity returns the CPUs that the thread may run on, in ascending order.
func Affinity(int64) ([]int, error) { return nil, unsupported("CPU affinity") }

// SetAffinity lets the thread run on exactly the given CPUs.
func SetAffinity(_ int64, cpus []int) error {
	return unsupported(fmt.Sprintf("running on CPUs %v", cpus))
}
