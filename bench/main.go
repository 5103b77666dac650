// Command bench times threadcritical's primitives beside their best peers, in one
// run, and prints the figures and their ratios as Markdown tables.
//
//	go run . -run '^uncontended/'
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

func allCases() []measure.Case {
	return slices.Concat(uncontendedCases(), gridCases(), awkwardCases(), programCases(), limitedCases(),
		starvationCases(), scalingCases(), pingPongCases(), queueCases(), threadCases())
}

type options struct {
	measure.Plan
	plot   string
	native bool
}

func main() {
	plan := measure.PlanFlags()
	plot := flag.String("plot", "", "also draw the ratios in this .png or .svg `file`")
	native := flag.Bool("native", false, "also time the C side; needs Linux, g++, nsync and Abseil")
	flag.Parse()
	err := fmt.Errorf("unexpected argument %q", flag.Arg(0))
	if flag.NArg() == 0 {
		err = run(os.Stdout, options{*plan, *plot, *native})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run(out io.Writer, o options) error {
	header := fmt.Sprintf("%s %s/%s, %d CPUs; medians of %d alternating rounds of %v.\n\n%s",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.Rounds, o.Each, rowHeader)
	var rows []measure.Row
	report := func(r measure.Row) error {
		_, err := io.WriteString(out, header+formatRow(r))
		rows, header = append(rows, r), ""
		return err
	}
	if o.native {
		if err := runNative(o.Plan, report); err != nil {
			return fmt.Errorf("-native: %w", err)
		}
	}
	if err := o.Run(allCases(), report); err != nil {
		return err
	}
	if len(rows) == 0 {
		return fmt.Errorf("-run: no case matches %q", o.Pattern)
	}
	if err := writeSummary(out, rows); err != nil || o.plot == "" {
		return err
	}
	return savePlot(o.plot, rows)
}

func runNative(plan measure.Plan, report func(measure.Row) error) error {
	cmd := exec.Command("go", append([]string{"run", "-tags=native", "./cmd/fromc"}, plan.Flags()...)...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	for rows := json.NewDecoder(bytes.NewReader(output)); err == nil && rows.More(); {
		var row measure.Row
		if err = rows.Decode(&row); err == nil {
			err = report(row)
		}
	}
	return err
}
