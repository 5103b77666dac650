// Package programs holds small, realistic users of locks, built on threadcritical's.
// Each function sets one up, and returns a handler for a request chosen by a random number.
//
// Directory withsync has symbolic links to the same files, and builds them on package sync.
// So each program is written once, and yet calls its locks directly, as real ones do.
package programs

import "github.com/threadcritical/threadcritical"

type (
	mutex   = threadcritical.Mutex
	rwMutex = threadcritical.RWMutex
)

var newCond = threadcritical.NewCond
