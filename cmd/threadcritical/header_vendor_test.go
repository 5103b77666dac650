//go:build cgo && linux && !race && !pthread

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// The steps are those of docs/early-init.md.
func TestHeaderServesAUserWhoVendors(t *testing.T) {
	const (
		module  = "github.com/threadcritical/threadcritical"
		program = `package main

// #include "threadcritical.h"
import "C"

import (
	"` + module + `/critical"
	_ "` + module + `/critical/cabi"
)

func main() { critical.Do(func() { println("depth", C.threadcritical_depth()) }) }
`
	)
	goTool := testenv.GoTool(t)
	goCommand := func(args ...string) string {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), goTool, args...).CombinedOutput()
		require.NoError(t, err, "go %s\n%s", args, output)
		return string(output)
	}
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	sums, err := os.ReadFile("../../go.sum")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("go.sum", sums, 0o600)) // Spares a visit to the checksum database.
	t.Setenv("GOFLAGS", "-buildvcs=false")
	require.NoError(t, os.WriteFile("main.go", []byte(program), 0o600))
	goCommand("mod", "init", "example.com/user")
	goCommand("mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)

	goCommand("mod", "edit", "-tool", module+"/cmd/threadcritical")
	goCommand("mod", "tidy")
	goCommand("mod", "vendor")

	t.Setenv("GOMODCACHE", t.TempDir()) // From here on, the vendor directory must do.
	t.Setenv("GOPROXY", "off")
	goCommand("tool", "threadcritical", "header", ".")
	assert.Equal(t, "depth 1\n", goCommand("run", "."))
}
