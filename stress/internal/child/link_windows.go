package child

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A link is one process's mapping of the shared memory, with the means to wait for it to change.
type link struct {
	shared  *shared
	name    string // by which the child finds the mapping and the events
	view    uintptr
	events  [parentEvent + 1]windows.Handle
	handles []windows.Handle // to be closed
}

func newLink() (*link, error) { return joinLink(`Local\threadcritical-` + rand.Text()) }

// joinLink creates the named objects, or opens them if the other end has.
func joinLink(name string) (*link, error) {
	l := &link{name: name}
	err := l.open()
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *link) open() error {
	const size = unsafe.Sizeof(shared{})
	mapping, err := l.keep(windows.CreateFileMapping(windows.InvalidHandle, nil, windows.PAGE_READWRITE, 0, uint32(size), windows.StringToUTF16Ptr(l.name)))
	if err != nil {
		return err
	}
	if l.view, err = windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, size); err != nil {
		return err
	}
	l.shared = *(**shared)(unsafe.Pointer(&l.view)) // Not Go's memory, so the address is all there is.
	for i := range l.events {
		if l.events[i], err = l.keep(windows.CreateEvent(nil, 0, 0, windows.StringToUTF16Ptr(fmt.Sprint(l.name, "-", i)))); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) keep(handle windows.Handle, err error) (windows.Handle, error) {
	if err != nil && !errors.Is(err, windows.ERROR_ALREADY_EXISTS) {
		return 0, err
	}
	l.handles = append(l.handles, handle)
	return handle, nil
}

// start puts the child in a job that ends with this process, and out of reach of Ctrl-C,
// which would look like a crash of the lock.
func (l *link) start(cmd *exec.Cmd) error {
	job, err := l.keep(windows.CreateJobObject(nil, nil))
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err = errors.Join(err, assignErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

func (l *link) close() {
	_ = windows.UnmapViewOfFile(l.view) // Nothing in it is wanted any more.
	for _, handle := range l.handles {
		_ = windows.CloseHandle(handle)
	}
}

func threadID() int { return int(windows.GetCurrentThreadId()) }

// wait sleeps until the event is set, for at most limit. It may return early.
func (l *link) wait(event int, _ *atomic.Uint32, _ uint32, limit time.Duration) {
	_, _ = windows.WaitForSingleObject(l.events[event], uint32((limit+time.Millisecond-1)/time.Millisecond))
}

func (l *link) wake(event int, _ *atomic.Uint32) { _ = windows.SetEvent(l.events[event]) }
