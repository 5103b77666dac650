package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// emulatorVariable names a program through which this executable must be started.
const emulatorVariable = "THREADCRITICAL_EXEC"

// startDirectory is noted before a test can change it, since the child repeats that change.
var startDirectory, _ = os.Getwd()

// A Process is the parent's handle on a process that has called, or will call, [ServeLock] or [ServeBody].
// Use it from one goroutine, locked to its thread: on Linux the child dies with that thread.
type Process struct {
	link   *link
	cmd    *exec.Cmd
	stdin  io.Closer
	output output
	exited chan struct{}
}

// Start runs this executable again with args, and env added to its environment. There, [Call] returns call.
// The error matches [errors.ErrUnsupported] on a system with no child processes.
func Start(call string, args []string, env ...string) (*Process, error) {
	link, err := newLink()
	if err != nil {
		return nil, err
	}
	c := &Process{link: link, exited: make(chan struct{})}
	if err := c.start(call, args, env); err != nil {
		link.close()
		return nil, fmt.Errorf("starting the child process: %w", err)
	}
	return c, nil
}

func (c *Process) start(call string, args, env []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	line := append(append(strings.Fields(os.Getenv(emulatorVariable)), executable), args...)
	c.cmd = exec.Command(line[0], line[1:]...)
	c.cmd.Dir = startDirectory
	// Binding at load time keeps the dynamic linker out of a C lock's first call.
	c.cmd.Env = append(os.Environ(), callVariable+"="+call, linkVariable+"="+c.link.name, "LD_BIND_NOW=1")
	// Of two settings the later wins. Race reports must come to us, and must not end the child or delay its exit.
	c.cmd.Env = append(c.cmd.Env, "GORACE="+os.Getenv("GORACE")+" log_path=stderr halt_on_error=0 atexit_sleep_ms=0")
	c.cmd.Env = append(c.cmd.Env, env...)
	c.cmd.Stdout, c.cmd.Stderr = &c.output, &c.output
	c.cmd.WaitDelay = time.Second // A grandchild may keep the pipes open.
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return err
	}
	if err := c.link.start(c.cmd); err != nil {
		return err
	}
	go func() {
		_ = c.cmd.Wait() // Exit reports the state.
		close(c.exited)
	}()
	return nil
}

// End asks a child that is ready to end normally, and waits for that for about limit.
// It returns an error unless the child succeeded. Release any frozen threads first, and call Close afterwards.
func (c *Process) End(limit time.Duration) error {
	const exitTime = 2 * time.Second
	c.link.shared.endLimit.Store(int64(limit))
	_ = c.stdin.Close() // It is closed already if the child is dead.
	how, exited := c.Exit(limit + exitTime)
	switch {
	case !exited || c.cmd.ProcessState.ExitCode() == exitTooSlow:
		return fmt.Errorf("did not end within %v", limit)
	case !c.cmd.ProcessState.Success():
		return fmt.Errorf("failed (%s)", how)
	}
	return nil
}

// Close kills the child, if it is still running, and waits for it. Release any of its threads that are frozen first.
func (c *Process) Close() {
	_ = c.cmd.Process.Kill() // It may be dead already.
	<-c.exited
	c.link.close()
}

// Exit reports whether the child has ended, and how. It waits up to limit for that.
func (c *Process) Exit(limit time.Duration) (how string, exited bool) {
	if limit > 0 {
		select {
		case <-c.exited:
		case <-time.After(limit):
		}
	}
	select {
	case <-c.exited:
		return c.cmd.ProcessState.String(), true
	default:
		return "", false
	}
}

// Output returns the beginning and end of what the child has printed.
func (c *Process) Output() string { return c.output.String() }

// Exhausted returns the line in which the child said that it was refused a thread or memory, or "".
func (c *Process) Exhausted() string { return c.output.exhaustion() }

// Race returns the detector's report of the first data race since the child became ready, or "".
func (c *Process) Race() string {
	if c.link.shared.raced.Load() == 0 {
		return ""
	}
	// The report has been written, but may still be in the pipe.
	for start := time.Now(); time.Since(start) < 2*time.Second; time.Sleep(time.Millisecond) {
		if report := c.output.raceReport(int(c.link.shared.racesBefore.Load())); report != "" {
			return report
		}
	}
	return "The race detector's report did not reach the child's standard error."
}

// Ready reports whether the child is waiting for commands.
func (c *Process) Ready() bool { return c.link.shared.ready.Load() != 0 }

// Tracer returns the means to freeze the actors of a child that is ready.
func (c *Process) Tracer() *tracer.Process {
	return tracer.Open(c.cmd.Process.Pid, callBegins, callEnds, uintptr(c.link.shared.begin.Load()))
}

// Wait waits until done reports true, for at most limit, and returns its last answer.
// It asks again each time that the child reports a change.
func (c *Process) Wait(limit time.Duration, done func() bool) bool {
	changes := &c.link.shared.changes
	for start := time.Now(); ; {
		seen := changes.Load()
		if done() {
			return true
		}
		left := limit - time.Since(start)
		if left <= 0 {
			return false
		}
		c.link.wait(parentEvent, changes, seen, left)
	}
}
