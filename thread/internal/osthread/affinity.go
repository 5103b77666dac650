//go:build linux || windows

package osthread

import (
	"fmt"
	"slices"
)

// SetAffinity lets the thread run on exactly the given CPUs, which are below [MaxCPUs].
// If it cannot, the thread keeps those it had.
func SetAffinity(id int64, cpus []int) error {
	before, err := Affinity(id)
	if err != nil {
		return err
	}
	if err := setAffinity(id, cpus); err != nil {
		return fmt.Errorf("cannot run on CPUs %v: %w", cpus, err)
	}
	// Linux drops, without a word, CPUs that are absent or outside the process's cpuset.
	after, err := Affinity(id)
	if err != nil {
		return err
	}
	for _, cpu := range cpus {
		if !slices.Contains(after, cpu) {
			if err := setAffinity(id, before); err != nil {
				return fmt.Errorf("CPU %d is not available, and restoring the affinity failed: %w", cpu, err)
			}
			return fmt.Errorf("CPU %d is not available to this process", cpu)
		}
	}
	return nil
}
