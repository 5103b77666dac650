// Package osthread creates, lists, inspects and changes the OS threads of this process.
//
// A thread is named by the id that the system's own tools show. Ids are reused, so the
// caller of a setter must know that the thread is alive. What a system cannot do
// returns an error that wraps [errors.ErrUnsupported].
//
// A priority is a level from -2 to 2, relative to that of the process.
package osthread

import (
	"errors"
	"fmt"
	"runtime"
)

// MaxCPUs bounds CPU numbers. It is the most that Linux can be built for.
const MaxCPUs = 8192

func unsupported(what string) error {
	return fmt.Errorf("%s on %s: %w", what, runtime.GOOS, errors.ErrUnsupported)
}

// SaveName returns a function that gives the thread the name that it has now.
func SaveName(id int64) (restore func() error, err error) {
	name, err := Name(id)
	return func() error { return SetName(id, name) }, err
}

// SaveAffinity returns a function that gives the thread the CPUs that it has now.
func SaveAffinity(id int64) (restore func() error, err error) {
	cpus, err := Affinity(id)
	return func() error { return SetAffinity(id, cpus) }, err
}
