package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchmath"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

func formatHeader(p measure.Plan) string {
	return fmt.Sprintf(`%s %s/%s, %d CPUs; medians of %d alternating rounds of %v.

Speed, CPU and p99 are ours over the fastest peer's, with 95%% confidence intervals. Higher speed is better;
lower CPU and p99 are better. P is GOMAXPROCS, G the goroutines, and in and out the work inside and outside the lock.

| group | case | ours | peer | time | peer's | speed | CPU | p99 | p99 wait | peer's |
|---|---|---|---|--:|--:|--:|--:|--:|--:|--:|
`, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), p.Rounds, p.Each)
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func formatRow(r measure.Row) string {
	ours, peer := r.Ours.Typical(), r.Peer.Typical()
	return tableRow(r.Group, r.Case, r.Ours.Name, r.Peer.Name, cost(ours), cost(peer),
		interval(r.Speed()), interval(r.CPU()), interval(r.Tail()), nanoseconds(ours.P99), nanoseconds(peer.P99))
}

func ratio(x float64) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", x)
}

func interval(s benchmath.Summary) string {
	if s.Center == 0 || math.IsInf(s.Hi, 0) {
		return ratio(s.Center)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", s.Center, s.Lo, s.Hi)
}

func nanoseconds(ns float64) string {
	switch {
	case ns == 0:
		return "-"
	case ns < 100:
		return fmt.Sprintf("%.1fns", ns)
	}
	return time.Duration(ns).Round(time.Duration(math.Pow10(int(math.Log10(ns)) - 2))).String()
}

func cost(s measure.Sample) string {
	text := nanoseconds(s.Time)
	if s.Allocated >= 1 {
		text += fmt.Sprintf(", %.0f B", s.Allocated)
	}
	if s.Kept > 0 {
		text += fmt.Sprintf(", %.0f kB kept in all", math.Ceil(s.Kept/1000))
	}
	return text
}

// formatSummary gives the geometric means and the worst case of each of ours in each group.
func formatSummary(rows []measure.Row) string {
	text := "\n| group | ours | cases | mean speed | worst | in | mean CPU | worst | mean p99 | worst | in |\n" +
		"|---|---|--:|--:|--:|---|--:|--:|--:|--:|---|\n"
	for rows = slices.Clone(rows); len(rows) > 0; {
		var series []measure.Row
		first := rows[0]
		rows = slices.DeleteFunc(rows, func(r measure.Row) bool {
			same := r.Group == first.Group && r.Ours.Name == first.Ours.Name
			if same {
				series = append(series, r)
			}
			return same
		})
		speed, slowest, _ := spread(series, measure.Row.Speed)
		cpu, _, dearest := spread(series, measure.Row.CPU)
		tail, _, longest := spread(series, measure.Row.Tail)
		text += tableRow(first.Group, first.Ours.Name, fmt.Sprint(len(series)), ratio(speed), ratio(slowest.ratio), slowest.name,
			ratio(cpu), ratio(dearest.ratio), ratio(tail), ratio(longest.ratio), longest.name)
	}
	return text
}

type caseRatio struct {
	name  string
	ratio float64
}

// spread returns the geometric mean and the extremes of a ratio, over the rows that have it.
func spread(rows []measure.Row, of func(measure.Row) benchmath.Summary) (mean float64, lowest, highest caseRatio) {
	var all []caseRatio
	logSum := 0.0
	for _, r := range rows {
		if x := of(r).Center; x > 0 {
			all, logSum = append(all, caseRatio{r.Case, x}), logSum+math.Log(x)
		}
	}
	if len(all) == 0 {
		return 0, caseRatio{name: "-"}, caseRatio{name: "-"}
	}
	slices.SortFunc(all, func(a, b caseRatio) int { return cmp.Compare(a.ratio, b.ratio) })
	return math.Exp(logSum / float64(len(all))), all[0], all[len(all)-1]
}
