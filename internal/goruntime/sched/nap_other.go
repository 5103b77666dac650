//go:build !linux

package sched

import "time"

// Nap is a long [Pause]: the shortest sleep is not known to be short enough here.
func Nap() { Pause(5 * time.Microsecond) }
