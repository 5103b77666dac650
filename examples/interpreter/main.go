// Interpreter runs scripts in a tiny Forth, each on a thread of its own. They allocate
// from one heap under the global section, and are stopped while its cells are moved.
// One script loops for ever, and is interrupted.
//
//	go run ./examples/interpreter
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/threadcritical/threadcritical/thread"
)

const heapCells = 4096

// sumScript builds the list 1 to n and adds it up, 200 times over, and leaves the grand total.
func sumScript(n int) string {
	return fmt.Sprintf(`
		0 200 begin dup while swap
			0 %d begin dup while swap over swap cons swap -1 + repeat drop
			begin dup while swap over head + swap tail repeat drop
		swap -1 + repeat drop`, n)
}

const runawayScript = "begin 1 while 0 0 cons drop repeat"

var errTooLong = errors.New("ended by the watchdog")

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	h := newHeap(heapCells)
	runaway, err := start(h, "runaway", runawayScript)
	if err != nil {
		return err
	}
	defer runaway.thread.Interrupt(errTooLong)

	var sums []*machine
	for _, n := range []int{100, 200, 300} {
		m, err := start(h, fmt.Sprint("sum-", n), sumScript(n))
		if err != nil {
			return err
		}
		sums = append(sums, m)
	}
	var report []byte
	for _, m := range sums {
		if err := m.thread.Join(ctx); err != nil {
			return err
		}
		report = fmt.Appendf(report, "%s: %d\n", m.thread.Name(), m.stack[0].number)
	}

	if err := thread.Dump(out); err != nil {
		return err
	}
	runaway.thread.Interrupt(errTooLong)
	report = fmt.Appendf(report, "runaway: %v\n", runaway.thread.Join(ctx))
	_, err = fmt.Fprintf(out, "\n%scollections: %d\n", report, h.collections)
	return err
}
