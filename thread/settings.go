package thread

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

// settings are what a thread keeps about its OS thread.
type settings struct {
	name    atomic.Pointer[string]
	changed atomic.Bool // The OS thread must not go back to Go's pool.

	// mu keeps the thread from finishing, and its OSID from going to another thread,
	// during a system call that uses it. It is never held across a sleep or a safe point.
	mu        sync.Mutex
	osid      int64
	live      bool
	retired   bool
	stackSize int64
	stackErr  error
	cpuBefore time.Duration // Used by the OS thread before it was this thread's.
	cpuTotal  time.Duration // Set on retiring.
	cpuErr    error
}

// apply puts o in force on the calling OS thread, which is h's.
func (s *settings) apply(h *host, o *Options) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.osid = h.osid
	if len(o.Affinity) > 0 {
		if err := s.setAffinity(o.Affinity); err != nil {
			return err
		}
	}
	if o.Priority != Normal {
		if err := s.setPriority(o.Priority); err != nil {
			return err
		}
	}
	if o.Name != "" {
		if err := s.setName(o.Name); err != nil {
			return err
		}
	}
	s.stackSize, s.stackErr = osthread.StackSize()
	s.cpuBefore, s.cpuErr = osthread.CPUTime(s.osid)
	s.live = true
	return nil
}

func (s *settings) setAffinity(cpus []int) error {
	return s.noteChange(osthread.SetAffinity(s.osid, cpus))
}

func (s *settings) setPriority(p Priority) error {
	if err := s.noteChange(osthread.SetPriority(s.osid, int(p))); err != nil {
		return fmt.Errorf("priority %v: %w", p, err)
	}
	return nil
}

func (s *settings) setName(name string) error {
	err := s.noteChange(osthread.SetName(s.osid, name))
	if err == nil {
		s.name.Store(&name)
	}
	return err
}

func (s *settings) noteChange(err error) error {
	if err == nil {
		s.changed.Store(true)
	}
	return err
}

func (s *settings) cpuTime() (time.Duration, error) {
	if !s.live || s.cpuErr != nil {
		return s.cpuTotal, s.cpuErr
	}
	used, err := osthread.CPUTime(s.osid)
	if err != nil {
		return 0, err
	}
	return used - s.cpuBefore, nil
}

// retire gives up the OS thread.
func (s *settings) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cpuTotal, s.cpuErr = s.cpuTime()
	s.live, s.retired = false, true
}

// whileLive calls use if t has an OS thread, and keeps that from ending meanwhile.
func (t *Thread) whileLive(call string, use func(*settings) error) error {
	t.mustBeMade(call)
	s := &t.settings
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.retired:
		return t.fail(call, ErrFinished)
	case !s.live:
		return t.fail(call, ErrNotStarted)
	}
	if err := use(s); err != nil {
		return t.fail(call, err)
	}
	return nil
}

// Name returns t's name in full, however much of it the system keeps.
func (t *Thread) Name() string {
	if name := t.settings.name.Load(); name != nil {
		return *name
	}
	return ""
}

// SetName renames t; see [Options]. Like the other setters, and the getters that ask the system,
// it fails with [ErrNotStarted] or [ErrFinished] unless t has an OS thread.
// On macOS it works only on the thread itself.
func (t *Thread) SetName(name string) error {
	return t.whileLive("SetName", func(s *settings) error {
		if err := checkName(name); err != nil {
			return err
		}
		return s.setName(name)
	})
}

// Priority returns the priority nearest to the one that the system has for t.
func (t *Thread) Priority() (Priority, error) {
	var level int
	err := t.whileLive("Priority", func(s *settings) (err error) {
		level, err = osthread.Priority(s.osid)
		return err
	})
	return Priority(level), err
}

// SetPriority changes t's priority. On Linux any move up needs privilege, even back to Normal.
// On macOS it works only on the thread itself.
func (t *Thread) SetPriority(p Priority) error {
	return t.whileLive("SetPriority", func(s *settings) error {
		if err := p.check(); err != nil {
			return err
		}
		return s.setPriority(p)
	})
}

// Affinity returns the CPUs that the system lets t run on, in ascending order.
func (t *Thread) Affinity() (cpus []int, err error) {
	err = t.whileLive("Affinity", func(s *settings) (err error) {
		cpus, err = osthread.Affinity(s.osid)
		return err
	})
	return cpus, err
}

// SetAffinity lets t run on exactly the given CPUs. If it fails, t keeps those it had.
func (t *Thread) SetAffinity(cpus []int) error {
	return t.whileLive("SetAffinity", func(s *settings) error {
		if len(cpus) == 0 {
			return errors.New("no CPU is listed")
		}
		if err := checkCPUs(cpus); err != nil {
			return err
		}
		return s.setAffinity(cpus)
	})
}

// StackSize returns the size in bytes that the system reports for t's native stack.
// It is supported on Windows, and with cgo on Linux and macOS.
func (t *Thread) StackSize() (size int64, err error) {
	err = t.whileLive("StackSize", func(s *settings) error {
		size = s.stackSize
		return s.stackErr
	})
	return size, err
}

// CPUTime returns the user and system time that t has used since Start or Attach.
// It is 0 before then, and the total once t is done.
func (t *Thread) CPUTime() (time.Duration, error) {
	t.settings.mu.Lock()
	defer t.settings.mu.Unlock()
	used, err := t.settings.cpuTime()
	if err != nil {
		return 0, t.fail("CPUTime", err)
	}
	return used, nil
}
