package sched

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// The linker checks the names that this package borrows, but not their types.
func TestRuntimeSourceMatchesWhatIsAssumed(t *testing.T) {
	root, err := exec.CommandContext(t.Context(), testenv.GoTool(t), "env", "GOROOT").Output()
	require.NoError(t, err)
	read := func(file string) string {
		source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", "runtime", file))
		require.NoError(t, err)
		return string(source)
	}
	for _, declared := range [][2]string{
		{"proc.go", "func sync_runtime_canSpin(i int) bool {"},
		{"stubs.go", "func procyield(cycles uint32) {"},
		{"time_nofake.go", "func nanotime() int64 {"},
	} {
		assert.True(t, strings.Contains(read(declared[0]), "\n"+declared[1]+"\n"), "%s no longer has: %s", declared[0], declared[1])
	}
}
