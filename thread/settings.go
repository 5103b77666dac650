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
	name atomic.Pointer[string]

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

	// Only for an attached thread, which is given back as it was found.
	attached   bool
	mustNotEnd bool // The OS thread has child processes, which its end could kill.
	undo       struct{ name, priority, affinity func() error }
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
	return s.change(&s.undo.affinity, osthread.SaveAffinity, func() error { return osthread.SetAffinity(s.osid, cpus) })
}

func (s *settings) setPriority(p Priority) error {
	// A lowered priority may be permanent, and the thread then ends with its goroutine.
	if s.mustNotEnd {
		if now, err := osthread.Priority(s.osid); err != nil || int(p) < now {
			return fmt.Errorf("priority %v: the caller of Attach was locked to an OS thread that has child processes; use Start", p)
		}
	}
	err := s.change(&s.undo.priority, osthread.SavePriority, func() error { return osthread.SetPriority(s.osid, int(p)) })
	if err != nil {
		return fmt.Errorf("priority %v: %w", p, err)
	}
	return nil
}

func (s *settings) setName(name string) error {
	err := s.change(&s.undo.name, osthread.SaveName, func() error { return osthread.SetName(s.osid, name) })
	if err == nil {
		s.name.Store(&name)
	}
	return err
}

// change calls set. If that is the first change of its kind to an attached thread, it sets *undo.
func (s *settings) change(undo *func() error, save func(osid int64) (func() error, error), set func() error) error {
	if !s.attached || *undo != nil {
		return set()
	}
	restore, saveErr := save(s.osid)
	if saveErr != nil {
		restore = func() error { return saveErr }
	}
	err := set()
	if err == nil {
		*undo = restore
	}
	return err
}

// restore undoes the changes to an attached thread, and reports whether it could.
//
// Preconditions: the caller is on that thread, and no setter can succeed any more.
func (s *settings) restore() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	restored := true
	for _, undo := range []func() error{s.undo.name, s.undo.priority, s.undo.affinity} {
		if undo != nil && undo() != nil {
			restored = false
		}
	}
	return restored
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
