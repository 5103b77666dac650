package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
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
	require.NoError(t, run(&out, options{Plan: measure.Plan{Pattern: strings.Join(pattern, "|"), Rounds: 1, Each: time.Millisecond}, plot: plot}))
	for group := range groups {
		assert.GreaterOrEqual(t, strings.Count(out.String(), "\n| "+group+" |"), 2, "%s has a row and a summary", group)
	}
	assert.FileExists(t, plot)
}

func TestBadOptionsAreNamed(t *testing.T) {
	for message, plan := range map[string]measure.Plan{
		"-rounds":         {Each: 1},
		"-run":            {Pattern: "(", Rounds: 1, Each: 1},
		"no case matches": {Pattern: "no such case", Rounds: 1, Each: 1},
	} {
		assert.ErrorContains(t, run(io.Discard, options{Plan: plan}), message)
	}
}
