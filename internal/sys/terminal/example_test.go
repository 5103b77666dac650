package terminal_test

import (
	"fmt"

	"github.com/threadcritical/threadcritical/internal/sys/terminal"
)

func Example() {
	fmt.Println(terminal.Escape("café\x1b[2J\nnext"))
	fmt.Println(terminal.EscapeLines("café\x1b[2J\nnext"))
	// Output:
	// café\x1b[2J\nnext
	// café\x1b[2J
	// next
}
