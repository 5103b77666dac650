package stress

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/child"
	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// A supervisor starts and ends the child processes of one call, whatever job they do.
// Use it on one [tracerThread].
type supervisor struct {
	ctx    context.Context
	call   call
	config *config

	child  *child.Process // nil while none is running
	tracer *tracer.Process
}

// A tracerThread runs functions on one thread. ptrace answers only the thread that attached,
// and on Linux a child dies with the thread that started it.
type tracerThread chan func()

func newTracerThread() tracerThread {
	thread := make(tracerThread)
	go func() {
		// Never unlocked: the thread is tuned for tracing, and ends with the goroutine.
		runtime.LockOSThread()
		tracer.TuneThread()
		for f := range thread {
			f()
		}
	}()
	return thread
}

func (t tracerThread) do(f func() error) error {
	result := make(chan error)
	t <- func() { result <- f() }
	return <-result
}

func (t tracerThread) close() { close(t) }

// startLimit is how much longer than this process the child may take to reach the call.
const startLimit = 30 * time.Second

var processStart = time.Now()

// openChild starts a child, unless one is running, and waits until it is ready.
func (s *supervisor) openChild() error {
	if s.child != nil {
		return nil
	}
	process, err := child.Start(s.call.id, s.call.childArgs(), s.call.env...)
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
			return cmp.Or(machineFailure(process, how), fmt.Errorf("the child process ended (%s) before it reached %s; it must repeat the steps that led there (see InChild)\n%s",
				how, s.call.id, printable(indent(process.Output()))))
		}
	}
	s.child, s.tracer = process, process.Tracer()
	return nil
}

// The time that a child has for its clean-ups. After a fault they may well block on the code under test.
const (
	endLimit           = 30 * time.Second
	endLimitAfterFault = 5 * time.Second
)

// closeChild ends the child, if one is running, after a fault. Release its frozen threads first.
func (s *supervisor) closeChild() { _ = s.endChild(endLimitAfterFault) } // The fault is what gets reported.

// finishChild ends the child, if one is running, and reports a failure of its clean-ups.
func (s *supervisor) finishChild() error { return s.endChild(endLimit) }

func (s *supervisor) endChild(limit time.Duration) error {
	if s.child == nil {
		return nil
	}
	err := s.child.End(limit)
	s.child.Close()
	s.tracer.Close()
	if err != nil {
		err = fmt.Errorf("the child process %w as it cleaned up\n%s", err, printable(indent(s.child.Output())))
	}
	s.child, s.tracer = nil, nil
	return err
}

// machineFailure returns an error if the system, and not the code under test, ended the process.
// how is the process's exit state.
func machineFailure(process *child.Process, how string) error {
	if line := process.Exhausted(); line != "" {
		return fmt.Errorf("the child process ran out of threads or memory, so the run has no verdict; check ulimit and the container's limits\n%s", printable(indent(line)))
	}
	if how == "signal: killed" || how == "signal: terminated" {
		return fmt.Errorf("the child process was ended from outside (%s), so the run has no verdict; did the machine run out of memory?", how)
	}
	return nil
}
