package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneCaseOfEveryGroupRunsAndIsReported(t *testing.T) {
	var pattern []string
	groups := map[string]bool{}
	for _, c := range allCases() {
		if !groups[c.Group] {
			groups[c.Group] = true
			pattern = append(pattern, "^"+c.Group+`/\Q`+c.Name+`\E$`)
		}
	}
	var out strings.Builder
	plot := filepath.Join(t.TempDir(), "ratios.svg")
	require.NoError(t, run(&out, options{pattern: strings.Join(pattern, "|"), plot: plot, rounds: 1, each: time.Millisecond}))
	for group := range groups {
		assert.GreaterOrEqual(t, strings.Count(out.String(), "\n| "+group+" |"), 2, "%s has a row and a summary", group)
	}
	assert.FileExists(t, plot)
}

func TestBadOptionsAreNamed(t *testing.T) {
	assert.ErrorContains(t, run(io.Discard, options{rounds: 0, each: 1}), "-rounds")
	assert.ErrorContains(t, run(io.Discard, options{pattern: "(", rounds: 1, each: 1}), "-run")
	assert.ErrorContains(t, run(io.Discard, options{pattern: "no such case", rounds: 1, each: 1}), "no case matches")
}
