package thread_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadcritical/threadcritical/thread"
)

const handlesPerThread = 0

func askOS(t *testing.T, th *thread.Thread) (got settingsInOS) {
	var name []byte
	var set unix.CPUSet
	var own, process int // Each is 20 minus the nice value.
	require.NoError(t, th.Call(patient(t), func() error {
		var errs [4]error
		name, errs[0] = os.ReadFile(fmt.Sprintf("/proc/self/task/%d/comm", unix.Gettid()))
		own, errs[1] = unix.Getpriority(unix.PRIO_PROCESS, 0)
		process, errs[2] = unix.Getpriority(unix.PRIO_PROCESS, os.Getpid())
		errs[3] = unix.SchedGetaffinity(0, &set)
		return errors.Join(errs[:]...)
	}))
	if process <= 10 {
		t.Skip("the process is too nice to have two levels below it")
	}
	assert.Zero(t, (own-process)%5)
	got.name, got.priority = strings.TrimSuffix(string(name), "\n"), thread.Priority((own-process)/5)
	for cpu := 0; len(got.cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			got.cpus = append(got.cpus, cpu)
		}
	}
	return got
}

func openHandles(t *testing.T) int {
	files, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(files)
}

func TestLongNameIsCutBetweenCharacters(t *testing.T) {
	const name = "fourteen bytesé and more"
	th := start(t, nil, thread.Options{Name: name})
	assert.Equal(t, "fourteen bytes", askOS(t, th).name)
	assert.Equal(t, name, th.Name())
}
