package stress

import (
	"context"
	"fmt"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A supervisor starts and ends the child processes of one call, whatever job they do.
// Use it from one goroutine, locked to its thread.
type supervisor struct {
	ctx    context.Context
	call   call
	config *config

	child  *child.Process // nil while none is running
	tracer *tracer.Process
}

// startLimit is how much longer than this process the child may take to reach the call.
const startLimit = 30 * time.Second

var processStart = time.Now()

// openChild starts a child, unless one is running, and waits until it is ready.
func (s *supervisor) openChild() error {
	if s.child != nil {
		return nil
	}
	process, err := child.Start(s.call.id, s.call.childArgs())
	if err != nil {
		return err
	}
	limit := startLimit + time.Since(processStart)
	for start := time.Now(); !process.Wait(10*time.Millisecond, process.Ready); {
		how, exited := process.Exit(0)
		if !exited && time.Since(start) > limit {
			how, exited = fmt.Sprint("killed after ", limit.Round(time.Second)), true
		}
		if exited || s.ctx.Err() != nil {
			process.Close()
			return fmt.Errorf("the child process ended (%s) before it reached %s; it must repeat the steps that led there (see InChild)\n%s",
				how, s.call.id, printable(indent(process.Output())))
		}
	}
	s.child, s.tracer = process, process.Tracer()
	return nil
}

func (s *supervisor) closeChild() {
	if s.child != nil {
		s.child.Close()
		s.tracer.Close()
		s.child, s.tracer = nil, nil
	}
}
