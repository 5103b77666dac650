//go:build linux || windows || darwin

package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSumsSurviveCollections(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out strings.Builder
	require.NoError(t, run(ctx, &out))
	assert.Contains(t, out.String(), "sum-100: 1010000\nsum-200: 4020000\nsum-300: 9030000\nrunaway: ended by the watchdog\n")
	assert.Regexp(t, `collections: [1-9]\d+\n`, out.String())
}

func TestBadScriptsFail(t *testing.T) {
	for script, want := range map[string]string{
		"frob":                               "unknown word",
		"begin repeat":                       "repeat without",
		"begin 1 while":                      "no repeat",
		"1 +":                                "too few values",
		"1 head":                             "not a cell",
		"0 0 cons 1 +":                       "not a number",
		"0 begin 1 while 1 swap cons repeat": "the heap is full",
	} {
		m, err := start(newHeap(16), "bad", script)
		if err == nil {
			err = m.thread.Join(t.Context())
		}
		assert.ErrorContains(t, err, want, script)
	}
}
