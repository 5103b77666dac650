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
		if id, err := parseID(stack); err == nil {
			stacks[id] = strings.TrimSuffix(stack, "\n")
		}
	}
	return stacks
}

func idFromStackDump() int64 {
	var header [64]byte
	id, err := parseID(string(header[:runtime.Stack(header[:], false)]))
	if err != nil {
		panic("threadcritical: no goroutine id in this Go release's stack dump: " + err.Error())
	}
	return id
}

// parseID reads the id from a stack that begins "goroutine 7 [running]:".
func parseID(stack string) (int64, error) {
	number, _, _ := strings.Cut(strings.TrimPrefix(stack, "goroutine "), " ")
	return strconv.ParseInt(number, 10, 64)
}
