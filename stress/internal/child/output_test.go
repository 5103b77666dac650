package child

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinesThatMatterAreFoundInTheMiddleOfEndlessOutput(t *testing.T) {
	noise := strings.Repeat("the lock says: out of memory\n", 1000)
	const race = "WARNING: DATA RACE\nWrite at 0x1 by goroutine 7:\n"
	const fatal = "runtime: failed to create new OS thread (have 9 already; errno=11)"
	var o output
	_, err := io.Copy(&o, iotest.OneByteReader(strings.NewReader(noise+"==================\n"+race+"==================\n"+fatal+"\n"+noise)))
	require.NoError(t, err)
	assert.Equal(t, race, o.raceReport(0))
	assert.Empty(t, o.raceReport(1))
	assert.Equal(t, fatal, o.exhaustion())
}
