//go:build !unix && !windows

package child

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"
)

var errNoChild = fmt.Errorf("%s cannot share memory with a child process: %w", runtime.GOOS, errors.ErrUnsupported)

type link struct {
	shared *shared
	name   string
}

func newLink() (*link, error)                                 { return nil, errNoChild }
func joinLink(string) (*link, error)                          { return nil, errNoChild }
func threadID() int                                           { return 0 }
func (*link) start(*exec.Cmd) error                           { return errNoChild }
func (*link) close()                                          {}
func (*link) wait(int, *atomic.Uint32, uint32, time.Duration) {}
func (*link) wake(int, *atomic.Uint32)                        {}
