package goroutine

import (
	"runtime"
	"strconv"
	"strings"
)

// Stacks returns the stack of every goroutine, by id. It stops the world.
func Stacks() map[int64]string {
	dump := make([]byte, 1024*(runtime.NumGoroutine()+16))
	n := runtime.Stack(dump, true)
	for n == len(dump) {
		dump = make([]byte, 2*len(dump))
		n = runtime.Stack(dump, true)
	}
	stacks := map[int64]string{}
	for stack := range strings.SplitSeq(string(dump[:n]), "\n\n") {
		number, _, _ := strings.Cut(strings.TrimPrefix(stack, "goroutine "), " ")
		if id, err := strconv.ParseInt(number, 10, 64); err == nil {
			stacks[id] = strings.TrimSuffix(stack, "\n")
		}
	}
	return stacks
}
