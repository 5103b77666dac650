// Command bench times threadcritical's primitives beside their best peers, in one
// run, and prints the figures and their ratios as Markdown tables.
//
//	go run .                          # every case, in about seven minutes
//	go run . -run '^short/' -time 1s  # one group, more precisely
//	go run . -native                  # the C side too
//	go run -tags lockcheck .          # the checking build, beside go-deadlock
//	go run . -run 'G=8 logger' -time 1s -cpuprofile cpu.out -contender sync
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// checking is set in the lockcheck build, which has cases of its own.
var checking bool

func allCases() []measure.Case {
	if checking {
		return lockcheckCases(1_000_000)
	}
	return slices.Concat(uncontendedCases(), uncontendedRWCases(), assertionCases(), gridCases(), waitingCases(),
		rwCases(), condCases(), pingPongCases(), boundCallCases(), programCases())
}

type options struct {
	measure.Plan
	native             bool
	profile, contender string
}

func main() {
	var o options
	plan := measure.PlanFlags()
	flag.BoolVar(&o.native, "native", false, "also time the C side; needs Linux, g++, nsync and Abseil")
	flag.StringVar(&o.profile, "cpuprofile", "", "print no figures, but profile the one case that -run matches into this `file`")
	flag.StringVar(&o.contender, "contender", "", "the `name` of the contender to profile (default ours)")
	flag.Parse()
	o.Plan = *plan
	err := fmt.Errorf("unexpected argument %q", flag.Arg(0))
	if flag.NArg() == 0 {
		err = run(os.Stdout, allCases(), o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run(out io.Writer, cases []measure.Case, o options) error {
	switch {
	case o.profile != "" && o.native:
		return errors.New("-cpuprofile cannot profile the cases of -native")
	case o.profile != "":
		return o.Profile(cases, o.contender, o.profile)
	case o.contender != "":
		return errors.New("-contender needs -cpuprofile")
	}
	var rows []measure.Row
	header := formatHeader(o.Plan)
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
	if err := o.Run(cases, report); err != nil {
		return err
	}
	if len(rows) == 0 {
		return fmt.Errorf("-run: no case matches %q", o.Pattern)
	}
	_, err := io.WriteString(out, formatSummary(rows))
	return err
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
