package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/record"
)

func TestTheReportShowsBothTransfers(t *testing.T) {
	if testenv.InChild(t) {
		main()
		return
	}
	output, err := testenv.Child(t).CombinedOutput()
	if record.Checking {
		require.Error(t, err)
		assert.Contains(t, string(output), "lock order cycle of 2 locks")
		return
	}
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "deadlock of 2 goroutines")
	assert.Equal(t, 2, strings.Count(string(output), ".transfer("))
}
