// Command bench times threadcritical's primitives beside their best peers, in one
// run, and prints the figures and their ratios as Markdown tables.
//
//	go run . -run '^uncontended/'
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

func allCases() []measure.Case {
	return slices.Concat(uncontendedCases(), gridCases(), awkwardCases(), programCases(), limitedCases(),
		starvationCases(), scalingCases(), pingPongCases(), queueCases())
}

type options struct {
	pattern, plot string
	rounds        int
	each          time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.pattern, "run", "", "time only the cases whose group/name matches this `regexp`")
	flag.StringVar(&o.plot, "plot", "", "also draw the ratios in this .png or .svg `file`")
	flag.IntVar(&o.rounds, "rounds", 5, "rounds to take the median of")
	flag.DurationVar(&o.each, "time", 40*time.Millisecond, "how long each entrant runs in a round")
	flag.Parse()
	err := fmt.Errorf("unexpected argument %q", flag.Arg(0))
	if flag.NArg() == 0 {
		err = run(os.Stdout, o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run(out io.Writer, o options) error {
	if o.rounds < 1 || o.each <= 0 {
		return errors.New("-rounds and -time must be positive")
	}
	pattern, err := regexp.Compile(o.pattern)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	cases := slices.DeleteFunc(allCases(), func(c measure.Case) bool { return !pattern.MatchString(c.Group + "/" + c.Name) })
	if len(cases) == 0 {
		return fmt.Errorf("-run: no case matches %q", o.pattern)
	}

	if _, err := fmt.Fprintf(out, "%s %s/%s, %d CPUs; medians of %d alternating rounds of %v.\n\n%s",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.rounds, o.each, rowHeader); err != nil {
		return err
	}
	var rows []measure.Row
	for _, c := range cases {
		for _, r := range c.Run(o.rounds, o.each) {
			if _, err := io.WriteString(out, formatRow(r)); err != nil {
				return err
			}
			rows = append(rows, r)
		}
	}
	if err := writeSummary(out, rows); err != nil || o.plot == "" {
		return err
	}
	return savePlot(o.plot, rows)
}
