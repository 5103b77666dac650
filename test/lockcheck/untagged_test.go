//go:build !lockcheck

package lockcheck

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

const module = "github.com/threadcritical/threadcritical"

func goCommand(t *testing.T, arch string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.GoTool(t), args...)
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "GOFLAGS=", "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// machineCode returns the bytes of each function of the locks.
func machineCode(t *testing.T, arch string, flags ...string) map[string]string {
	args := append(append([]string{"build", "-gcflags=-S"}, flags...), module, module+"/critical")
	code, function := map[string]string{}, ""
	bytes := regexp.MustCompile(`^\t0x\w+ [0-9a-f]{2} `)
	for line := range strings.Lines(goCommand(t, arch, args...)) {
		if name, _, ok := strings.Cut(line, " STEXT"); ok {
			function = name
		} else if line[0] != '\t' {
			function = ""
		} else if function != "" && bytes.MatchString(line) {
			code[function] += line
		}
	}
	return code
}

// overlayWithoutHooks returns a flag that builds the locks with their hooks deleted.
func overlayWithoutHooks(t *testing.T) string {
	hook := regexp.MustCompile(`(?ms)^\tif (checking|record\.Checking &&.*?) \{$.*?^\t\}$`)
	dir, replace := testenv.TempDir(t), map[string]string{}
	for _, name := range []string{"mutex.go", "rwmutex.go", "unlock_amd64.go", "unlock_other.go", "critical/section.go"} {
		path, err := filepath.Abs("../../" + name)
		require.NoError(t, err)
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, hook.Match(source), "no hook in %s", name)
		replace[path] = filepath.Join(dir, filepath.Base(name))
		require.NoError(t, os.WriteFile(replace[path], hook.ReplaceAll(source, nil), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	return "-overlay=" + filepath.Join(dir, "overlay.json")
}

func TestHooksChangeNoMachineCodeWithoutTheTag(t *testing.T) {
	testenv.GoTool(t)
	overlay := overlayWithoutHooks(t)
	for _, arch := range []string{"amd64", "arm64"} {
		with, without := machineCode(t, arch), machineCode(t, arch, overlay)
		require.NotEmpty(t, without[module+".(*Mutex).Lock"])
		for function, code := range without {
			assert.Equal(t, code, with[function], "%s on %s", function, arch)
		}
	}
}

func TestCheckerIsNotCompiledWithoutTheTag(t *testing.T) {
	assert.NotContains(t, goCommand(t, "amd64", "list", "-deps", module), "wait/record")
	assert.NotRegexp(t, "lockorder|callsite", goCommand(t, "amd64", "list", "-deps", module+"/critical"))
}

func TestDumpSaysWhatItCannotSeeWithoutTheTag(t *testing.T) {
	var text strings.Builder
	require.NoError(t, critical.Dump(&text))
	assert.Regexp(t, `Mutex and RWMutex are not shown.*-tags lockcheck`, text.String())
}
