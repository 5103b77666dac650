package child

import (
	"strconv"
	"strings"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

// parseStack reads one goroutine's entry in a dump, as far as the first call of this package.
func parseStack(entry string) []tracer.Frame {
	var stack []tracer.Frame
	lines := strings.Split(entry, "\n")
	for i := 1; i+1 < len(lines); i += 2 {
		arguments := strings.LastIndexByte(lines[i], '(')
		position, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
		colon := strings.LastIndexByte(position, ':')
		if arguments < 0 || colon < 0 || strings.Contains(lines[i], "/stress/internal/child.") {
			break
		}
		line, _ := strconv.Atoi(position[colon+1:])
		stack = append(stack, tracer.Frame{Function: lines[i][:arguments], File: position[:colon], Line: line})
	}
	return stack
}
