package goroutine

import (
	"slices"
	"strings"
)

const module = "github.com/threadcritical/threadcritical"

// InLibrary reports whether a frame belongs to this module, and not to one of its tests or examples.
func InLibrary(function, file string) bool {
	rest, ok := strings.CutPrefix(function, module)
	return ok && strings.IndexAny(rest, "./") == 0 && !strings.HasPrefix(rest, "/examples/") && !strings.Contains(file, "_test.go")
}

// waitsIn are the packages in which the library's calls sleep.
var waitsIn = []string{"runtime.", "internal/", "sync.", "sync/", "syscall.", "time.", "weak.", "golang.org/x/sys/"}

// FromUser cuts the library's innermost frames, and all that they called, from one of [Stacks].
func FromUser(stack string) string {
	lines := strings.Split(stack, "\n") // A heading, and then two lines to a frame.
	user := 1
	for i := 1; i+1 < len(lines); i += 2 {
		if InLibrary(lines[i], lines[i+1]) {
			user = i + 2
		} else if !slices.ContainsFunc(waitsIn, func(p string) bool { return strings.HasPrefix(lines[i], p) }) {
			break
		}
	}
	return strings.Join(slices.Delete(lines, 1, user), "\n")
}

// InnermostLine returns the file and line of a stack's first frame, or "" if it has none.
func InnermostLine(stack string) string {
	_, frames, _ := strings.Cut(stack, "\n\t")
	line, _, _ := strings.Cut(frames, "\n")
	line, _, _ = strings.Cut(line, " +0x")
	return line
}
