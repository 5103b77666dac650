package child

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExcerptOfEndlessOutputKeepsBothEnds(t *testing.T) {
	var e excerpt
	for i := range 10_000 {
		_, err := fmt.Fprintln(&e, "line", i)
		require.NoError(t, err)
	}
	assert.Regexp(t, `(?s)^line 0\n.*\[\.\.\.\].*line 9999\n$`, e.String())
	assert.Less(t, len(e.String()), 3*excerptPart)
}
