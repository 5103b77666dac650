package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

const rowHeader = "| group | case | ours | peer | time | peer's | speed | CPU | p99 | waits: p50, p95, p99, p99.9 | peer's |\n" +
	"|---|---|---|---|--:|--:|--:|--:|--:|---|---|\n"

func formatRow(r measure.Row) string {
	tail := math.NaN()
	if r.Ours.P99 > 0 {
		tail = r.Tail()
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s | %s | %s | %s | %s |\n", r.Group, r.Case, r.Name, r.PeerName,
		cost(r.Ours), cost(r.Peer), ratio(r.Speed()), ratio(r.CPU()), ratio(tail), waits(r.Ours), waits(r.Peer))
}

func ratio(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf("%.2f", x)
}

func nanoseconds(ns float64) string {
	if ns < 100 {
		return fmt.Sprintf("%.1fns", ns)
	}
	return time.Duration(ns).Round(time.Duration(math.Pow10(int(math.Log10(ns)) - 2))).String()
}

func cost(s measure.Sample) string {
	if s.Bytes > 0 {
		return fmt.Sprintf("%s, %.0f B", nanoseconds(s.Time), s.Bytes)
	}
	return nanoseconds(s.Time)
}

func waits(s measure.Sample) string {
	if s.P50 == 0 {
		return "-"
	}
	return strings.Join([]string{nanoseconds(s.P50), nanoseconds(s.P95), nanoseconds(s.P99), nanoseconds(s.P999)}, ", ")
}

// A series is the rows of one of our primitives in one group.
type series struct {
	group, name string
	rows        []measure.Row
}

func bySeries(rows []measure.Row) []series {
	var all []series
	for _, r := range rows {
		i := slices.IndexFunc(all, func(s series) bool { return s.group == r.Group && s.name == r.Name })
		if i < 0 {
			i, all = len(all), append(all, series{group: r.Group, name: r.Name})
		}
		all[i].rows = append(all[i].rows, r)
	}
	return all
}

// writeSummary writes the spread of each series, and counts the cases in which it falls behind.
func writeSummary(w io.Writer, rows []measure.Row) error {
	var text strings.Builder
	text.WriteString("\n| group | ours | cases | speed: geometric mean | worst | best | speed under 0.9 | CPU over 1.25 | p99 over 2 |\n")
	text.WriteString("|---|---|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, s := range bySeries(rows) {
		logSum, worst, best := 0.0, math.Inf(1), 0.0
		var behind [3]int
		for _, r := range s.rows {
			logSum += math.Log(r.Speed())
			worst, best = min(worst, r.Speed()), max(best, r.Speed())
			for i, is := range []bool{r.Speed() < 0.9, r.CPU() > 1.25, r.Tail() > 2} {
				if is {
					behind[i]++
				}
			}
		}
		fmt.Fprintf(&text, "| %s | %s | %d | %.2f | %.2f | %.2f | %d | %d | %d |\n",
			s.group, s.name, len(s.rows), math.Exp(logSum/float64(len(s.rows))), worst, best, behind[0], behind[1], behind[2])
	}
	_, err := io.WriteString(w, text.String())
	return err
}
