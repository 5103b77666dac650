// Package programs builds the programs of the directory above on package sync's locks.
package programs

import "sync"

type (
	mutex = sync.Mutex
)

var newCond = sync.NewCond
