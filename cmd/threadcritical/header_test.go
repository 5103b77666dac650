package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func header(args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = run(append([]string{"header"}, args...), &out, &errs)
	return code, out.String(), errs.String()
}

func TestHeaderWritesEveryIncludedFileWithItsLicence(t *testing.T) {
	dir := filepath.Join(testenv.TempDir(t), "new", "include")
	code, _, stderr := header(dir)
	require.Zero(t, code, stderr)

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	includes := 0
	for _, file := range files {
		source, err := os.ReadFile(filepath.Join(dir, file.Name()))
		require.NoError(t, err)
		assert.Contains(t, string(source), "SPDX-License-Identifier: MIT", file.Name())
		for _, include := range regexp.MustCompile(`#include "(.*)"`).FindAllSubmatch(source, -1) {
			assert.FileExists(t, filepath.Join(dir, string(include[1])))
			includes++
		}
	}
	assert.NotZero(t, includes)
}

func TestHeaderReplacesAnOldCopyInTheCurrentDirectory(t *testing.T) {
	t.Chdir(testenv.TempDir(t))
	require.NoError(t, os.WriteFile("threadcritical.h", []byte("old"), 0o600))
	code, _, stderr := header()
	require.Zero(t, code, stderr)

	text, err := os.ReadFile("threadcritical.h")
	require.NoError(t, err)
	assert.Contains(t, string(text), "void threadcritical_enter(void);")
}

func TestHeaderExplainsWhatIsWrong(t *testing.T) {
	t.Chdir(testenv.TempDir(t))
	require.NoError(t, os.WriteFile("file", nil, 0o600))
	for _, c := range []struct {
		args    []string
		code    int
		message string
	}{
		{[]string{"a", "b"}, exitUsage, "one directory at most"},
		{[]string{"-x"}, exitUsage, "not defined: -x"},
		{[]string{"file"}, 1, "mkdir file"},
	} {
		code, _, stderr := header(c.args...)
		assert.Equal(t, c.code, code, c.args)
		assert.Contains(t, stderr, c.message)
	}
	code, stdout, _ := header("-h")
	assert.Zero(t, code)
	assert.Contains(t, stdout, "Usage: threadcritical header")
	assert.NoFileExists(t, "threadcritical.h")
}
