package callsite

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

//go:noinline
func caller() (s Site) {
	for i := range s {
		s[i] = 1 // Capture must overwrite it all.
	}
	Capture(&s)
	return s
}

func ExampleCapture() {
	first, _, _ := strings.Cut(caller().String(), "\n")
	fmt.Println(first[strings.LastIndex(first, "("):])
	// Output: (callsite.ExampleCapture)
}

func inlined() Site { return caller() }

func TestSiteShowsInlinedCallsAndStopsAtTheEndOfTheStack(t *testing.T) {
	s := inlined()
	_, file, line, _ := runtime.Caller(0)
	lines := strings.Split(s.String(), "\n")
	assert.Len(t, lines, 2)
	assert.Contains(t, lines[0], "(callsite.inlined)")
	assert.Equal(t, fmt.Sprintf("%s:%d (callsite.%s)", file, line-1, t.Name()), lines[1])
	assert.Zero(t, s[len(s)-1])
}

//go:noinline
func descend(depth int) Site {
	if depth == 0 {
		return caller()
	}
	return descend(depth - 1)
}

func TestDeepStackFillsTheSite(t *testing.T) {
	for _, pc := range descend(100) {
		assert.Contains(t, runtime.FuncForPC(pc-1).Name(), "descend")
	}
}
