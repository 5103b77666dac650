package child

import (
	"bytes"
	"regexp"
	"sync"
)

// Bounds on what is kept of a child that never stops printing.
const (
	maxLine        = 1 << 10
	maxRaceReport  = 16 << 10
	maxRaceReports = 64
)

// exhaustion matches what Go's runtime, cgo and the race detector print when the system refuses them a thread or memory.
var exhaustion = regexp.MustCompile(`^(runtime(/cgo)?|fatal error|==\d+==ERROR): .*` +
	`(failed to create new OS thread|pthread_create failed|out of memory|cannot allocate memory|failed to (allocate|reserve))`)

// An output receives what the child prints. It keeps an excerpt, and picks out the lines
// that matter wherever they come.
type output struct {
	mu        sync.Mutex
	excerpt   excerpt
	line      []byte   // the unfinished line
	race      []byte   // the unfinished race report, or nil
	races     []string // the finished ones
	exhausted string   // the first line that matched exhaustion
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		o.line = append(o.line, text[:min(len(text), maxLine-len(o.line))]...)
		if ended {
			o.scan(bytes.TrimSuffix(o.line, []byte("\r")))
			o.line = o.line[:0]
		}
	}
	return o.excerpt.Write(p)
}

func (o *output) scan(line []byte) {
	switch {
	case o.race != nil && bytes.HasPrefix(line, []byte("==========")):
		o.races, o.race = append(o.races, string(o.race)), nil
	case o.race != nil || bytes.HasSuffix(line, []byte("WARNING: DATA RACE")) && len(o.races) < maxRaceReports:
		if len(o.race) < maxRaceReport {
			o.race = append(append(o.race, line...), '\n')
		}
	case o.exhausted == "" && exhaustion.Match(line):
		o.exhausted = string(line)
	}
}

func (o *output) forgetExcerpt() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.excerpt = excerpt{}
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.excerpt.String()
}

// raceReport returns the race detector's nth report, from 0, or "" if that has not arrived.
func (o *output) raceReport(n int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if n >= len(o.races) {
		return ""
	}
	return o.races[n]
}

func (o *output) exhaustion() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.exhausted
}
