package thread_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/thread"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

func doNothing(*thread.Thread) error { return nil }

// dropPrivilege makes a lowered priority permanent, as it is for most users.
func dropPrivilege(t *testing.T) {
	require.NoError(t, syscall.Setrlimit(unix.RLIMIT_NICE, &syscall.Rlimit{}))
	if os.Getuid() == 0 {
		const nobody = 65534
		if err := syscall.Setuid(nobody); err != nil {
			t.Skipf("cannot drop privilege: %v", err)
		}
	}
}

// startChild starts a process that dies with the calling OS thread. The test fails if it does.
func startChild(t *testing.T) {
	child := exec.Command("cat")
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	input, err := child.StdinPipe()
	if assert.NoError(t, err) && assert.NoError(t, child.Start()) {
		t.Cleanup(func() { assert.NoError(t, errors.Join(input.Close(), child.Wait())) })
	}
}

// giveThePoolChildren leaves every idle thread of a new process with a child.
func giveThePoolChildren(t *testing.T) {
	const threads = 10
	var started, done sync.WaitGroup
	started.Add(threads)
	for range threads {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			startChild(t)
			started.Done()
			started.Wait()
		})
	}
	done.Wait()
}

func awaitExit(t *testing.T, osid int64) {
	testenv.Eventually(t, "the OS thread exits", func() bool {
		_, err := os.Stat(fmt.Sprintf("/proc/self/task/%d", osid))
		return err != nil
	})
}

func TestEndingAThreadKillsNoChildOfAnotherGoroutine(t *testing.T) {
	for name, use := range map[string]func(*testing.T){
		"Start": func(t *testing.T) {
			th := start(t, doNothing, thread.Options{})
			require.NoError(t, th.Join(patient(t)))
			awaitExit(t, th.OSID())
		},
		"Attach with a priority": func(t *testing.T) {
			var osid int64
			testenv.Finishes(t, "Attach", func() {
				assert.NoError(t, thread.Attach(doNothing, thread.Options{Priority: thread.Lowest}))
				osid = osthread.Self()
			})
			require.NotEqualValues(t, os.Getpid(), osid)
			awaitExit(t, osid)
		},
		"Attach on a locked goroutine": func(t *testing.T) {
			testenv.Finishes(t, "Attach", func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				assert.NoError(t, thread.Attach(doNothing, thread.Options{Name: "worker", Affinity: availableCPUs(t)[:1]}))
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Isolate(t) {
				return
			}
			dropPrivilege(t)
			if nice, _ := syscall.Getpriority(syscall.PRIO_PROCESS, 0); nice == 1 {
				t.Skip("the process has the lowest priority already")
			}
			giveThePoolChildren(t)
			for range 20 {
				use(t)
			}
		})
	}
}

func TestLockedThreadWithChildrenRefusesALowerPriority(t *testing.T) {
	done := make(chan error)
	require.NoError(t, osthread.Spawn(0, func() { // Any thread but the first.
		startChild(t)
		done <- thread.Attach(doNothing, thread.Options{Priority: thread.Low})
		runtime.UnlockOSThread()
	}))
	assert.ErrorContains(t, <-done, "child processes")
}

// An initialiser is locked to the first thread, whose name is that of the process.
var processName, processNameInAttach, attachedName = func() (before, during []byte, name string) {
	before, _ = os.ReadFile("/proc/self/comm")
	_ = thread.Attach(func(self *thread.Thread) error { // The test finds the results empty after an error.
		during, _ = os.ReadFile("/proc/self/comm")
		name = self.Name()
		return nil
	}, thread.Options{Name: "main"})
	return before, during, name
}()

func TestNamingTheFirstThreadDoesNotRenameTheProcess(t *testing.T) {
	assert.Equal(t, "main", attachedName)
	assert.NotEmpty(t, processName)
	assert.Equal(t, string(processName), string(processNameInAttach))
}
