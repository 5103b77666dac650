//go:build unix

package child

import (
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A link is one process's mapping of the shared memory, with the means to wait for it to change.
type link struct {
	shared *shared
	name   string // by which the child finds it; unused here, where it is inherited
	file   *os.File
	memory []byte
}

const inheritedDescriptor = 3

func newLink() (*link, error) {
	file, err := anonymousFile()
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(int64(unsafe.Sizeof(shared{}))); err != nil {
		_ = file.Close()
		return nil, err
	}
	return mapShared(file)
}

func joinLink(string) (*link, error) { return mapShared(os.NewFile(inheritedDescriptor, "stress")) }

func mapShared(file *os.File) (*link, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, int(unsafe.Sizeof(shared{})), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &link{shared: (*shared)(unsafe.Pointer(&memory[0])), file: file, memory: memory}, nil
}

func (l *link) start(cmd *exec.Cmd) error {
	cmd.ExtraFiles = []*os.File{l.file}
	cmd.SysProcAttr = childAttributes()
	return cmd.Start()
}

func (l *link) close() {
	_ = unix.Munmap(l.memory) // Nothing in it is wanted any more.
	_ = l.file.Close()
}
