package scoreboard

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
)

// statusWidth keeps the line from wrapping, which would defeat the carriage return.
const statusWidth = 79

// A statusLine shows what each lane is doing, on one line that it keeps rewriting.
type statusLine struct {
	mu          sync.Mutex
	out         io.Writer
	lanes       []string
	done, total int
}

func newStatusLine(w io.Writer, lanes [][]Lock) *statusLine {
	s := &statusLine{out: io.Discard, lanes: make([]string, len(lanes)), total: len(slices.Concat(lanes...))}
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			s.out = file
		}
	}
	return s
}

func (s *statusLine) show(lane int, doing string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lanes[lane] = doing
	busy := slices.DeleteFunc(slices.Clone(s.lanes), func(doing string) bool { return doing == "" })
	s.write(fmt.Sprintf("%d of %d locks done | %s", s.done, s.total, strings.Join(busy, " | ")))
}

func (s *statusLine) finish(lane int) {
	s.mu.Lock()
	s.done++
	s.mu.Unlock()
	s.show(lane, "")
}

func (s *statusLine) erase() { s.write("") }

func (s *statusLine) write(line string) {
	_, _ = fmt.Fprintf(s.out, "\r%-*.*s\r", statusWidth, statusWidth, line) // Progress may be lost.
}
