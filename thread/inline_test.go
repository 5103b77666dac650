//go:build !wasm

package thread_test

import (
	"os/exec"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestSafepointInlines(t *testing.T) {
	if runtime.GOARCH == "386" || runtime.GOARCH == "arm" {
		t.Skipf("an atomic load is a function call on %s", runtime.GOARCH)
	}
	output, err := exec.Command(testenv.GoTool(t), "build", "-gcflags=-m=2", ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, regexp.MustCompile(`.*\(\*Thread\)\.Safepoint\b.*`).FindString(string(output)), "can inline")
}
