//go:build windows && !amd64

package tracer

import "errors"

func (t Thread) pc() (uintptr, error) { return 0, errors.ErrUnsupported }
