package osthread

import (
	"os"

	"golang.org/x/sys/unix"
)

// isFirst reports whether the caller is on the process's first thread. Linux
// shows that thread's name, priority and affinity as those of the process.
func isFirst() bool { return unix.Gettid() == os.Getpid() }

// hasChildren reports whether the calling thread has started a process that is still there.
// When a thread ends, Linux sends each of its children their Pdeathsig.
func hasChildren() bool {
	// This neither waits nor reaps. It fails if there is no child, and before Linux 4.7.
	const options = unix.WEXITED | unix.WNOHANG | unix.WNOWAIT | unix.WNOTHREAD | unix.WALL
	return unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), options, nil) == nil
}
