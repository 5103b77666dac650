// Package programs builds the programs of the directory above on package sync's locks.
package programs

import "sync"

type (
	mutex   = sync.Mutex
	rwMutex = sync.RWMutex
)

var newCond = sync.NewCond
