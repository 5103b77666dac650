package sched

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// The linker checks the names that this package borrows, but neither their types nor its numbers.
func TestRuntimeSourceMatchesWhatIsAssumed(t *testing.T) {
	root, err := exec.CommandContext(t.Context(), testenv.GoTool(t), "env", "GOROOT").Output()
	require.NoError(t, err)
	read := func(file string) string {
		source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", "runtime", file))
		require.NoError(t, err)
		return string(source)
	}
	for _, declared := range [][2]string{
		{"proc.go", "func gopark(unlockf func(*g, unsafe.Pointer) bool, lock unsafe.Pointer, reason waitReason, traceReason traceBlockReason, traceskip int) {"},
		{"proc.go", "func goready(gp *g, traceskip int) {"},
		{"proc.go", "func goyield() {"},
		{"proc.go", "func sync_runtime_canSpin(i int) bool {"},
		{"sema.go", "func sync_runtime_Semacquire(addr *uint32) {"},
		{"sema.go", "func sync_runtime_Semrelease(addr *uint32, handoff bool, skipframes int) {"},
		{"stubs.go", "func procyield(cycles uint32) {"},
		{"time_nofake.go", "func nanotime() int64 {"},
		{"runtime2.go", "type waitReason uint8"},
		{"traceruntime.go", "type traceBlockReason uint8"},
	} {
		assert.True(t, strings.Contains(read(declared[0]), "\n"+declared[1]+"\n"), "%s no longer has: %s", declared[0], declared[1])
	}
	traceReasons := regexp.MustCompile(`(?m)^\ttraceBlock\w+`).FindAllString(read("traceruntime.go"), -1)
	assert.Equal(t, traceBlockCondWait, slices.Index(traceReasons, "\ttraceBlockCondWait"))
}
