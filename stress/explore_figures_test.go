package stress_test

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/stress/internal/testprograms"
)

var (
	figures   = flag.Int("figures", 0, "print the figures of docs/explore.md, each the median of this many searches")
	loopLimit = flag.Duration("looplimit", 4*time.Second, "how long a plain loop looks for a bug")
)

// A search is what it took to meet a bug or, if it is not found, what was spent in vain.
type search struct {
	runs  int
	took  time.Duration
	found bool
}

func (s search) String() string {
	text := fmt.Sprintf("%d | %.2f", s.runs, s.took.Seconds())
	if !s.found {
		return "> " + strings.Replace(text, "| ", "| > ", 1)
	}
	return text
}

func median[T any](of []T, compare func(a, b T) int) T {
	return slices.SortedFunc(slices.Values(of), compare)[len(of)/2]
}

func medianSearch(one func(n int) search) search {
	var all []search
	for n := range *figures {
		all = append(all, one(n))
	}
	return median(all, func(a, b search) int { return a.runs - b.runs })
}

func needFigures(t *testing.T) {
	if *figures == 0 {
		t.Skip("takes minutes and needs a quiet machine; give -figures")
	}
}

func TestExploreFiguresAgainstAPlainLoop(t *testing.T) {
	needFigures(t)
	plain, err := os.Executable()
	require.NoError(t, err)
	raced := filepath.Join(t.TempDir(), "raced.test")
	if !stress.InChild() {
		output, err := exec.Command(testenv.GoTool(t), "test", "-race", "-c", "-o", raced).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}

	table := "| program | Explore: runs | s | loop: runs | s | loop with -race: runs | s |\n|---|--:|--:|--:|--:|--:|--:|\n"
	var overPlain, overRaced []float64
	for _, p := range testprograms.All {
		explored := medianSearch(func(n int) (s search) {
			t.Run(fmt.Sprint(p.Name, "/", n), func(t *testing.T) {
				x, err := stress.ExploreQuietly(t, p.Body(false))
				require.NoError(t, err)
				s = search{x.Runs, x.Elapsed, x.Fault != nil}
			})
			return s
		})
		if stress.InChild() {
			continue
		}
		looped := medianSearch(func(int) search { return loopIn(t, plain, p) })
		loopedRaced := medianSearch(func(int) search { return loopIn(t, raced, p) })
		table += fmt.Sprintf("| %s | %v | %v | %v |\n", p.Name, explored, looped, loopedRaced)
		overPlain = append(overPlain, float64(looped.runs)/float64(explored.runs))
		overRaced = append(overRaced, float64(loopedRaced.runs)/float64(explored.runs))
	}
	if !stress.InChild() {
		fmt.Printf("%s\nMedian of the loop's runs over Explore's: %.0f, and %.0f with -race.\n", table, median(overPlain, cmp.Compare), median(overRaced, cmp.Compare))
	}
}

const loopVariable = "THREADCRITICAL_TEST_LOOP"

// TestPlainLoop runs in a process of its own, which a bug may end or hang. It prints how far it has come.
func TestPlainLoop(t *testing.T) {
	at := slices.IndexFunc(testprograms.All, func(p testprograms.Program) bool { return p.Name == os.Getenv(loopVariable) })
	if at < 0 {
		t.Skip("a helper of TestExploreFiguresAgainstAPlainLoop")
	}
	goroutines := runtime.NumGoroutine()
	for runs, next := 1, 1; !t.Failed(); runs++ {
		if runs == next {
			fmt.Println(runs)
			next += min(runs/50, 1000) + 1
		}
		testprograms.All[at].Run(t, false)
		for runtime.NumGoroutine() > goroutines { // A leak becomes a hang.
			runtime.Gosched()
		}
	}
}

func loopIn(t *testing.T, binary string, p testprograms.Program) search {
	const hang = time.Second
	cmd := exec.Command(binary, "-test.run=^TestPlainLoop$")
	cmd.Env = append(os.Environ(), loopVariable+"="+p.Name)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	stop := func() { _ = cmd.Process.Kill() } // It may have ended.
	silence := time.AfterFunc(30*hang, stop)

	s, start := search{found: true}, time.Now()
	for lines := bufio.NewScanner(output); lines.Scan() && s.found; {
		if runs, err := strconv.Atoi(lines.Text()); err == nil {
			s = search{runs, time.Since(start), time.Since(start) < *loopLimit}
			silence.Reset(hang)
		}
	}
	silence.Stop()
	stop()
	_ = cmd.Wait() // It never succeeds.
	return s
}

func TestExploreFiguresForASmallBody(t *testing.T) {
	needFigures(t)
	x := passes(t, testprograms.All[0].Body(true))
	fmt.Printf("A small body: %.0f schedules a second.\n", float64(x.Runs)/x.Elapsed.Seconds())
}

// The body reaches one of the program's functions, and has a bug that takes a few runs to find.
func TestExploreFiguresForALargeProgram(t *testing.T) {
	needFigures(t)
	for _, functions := range []int{1, 20_000} {
		dir := t.TempDir()
		writeLargeProgram(t, dir, functions)
		build := exec.Command(testenv.GoTool(t), "test", "-mod=mod", "-c", "-o", "large.test")
		build.Dir = dir
		output, err := build.CombinedOutput()
		require.NoError(t, err, "%s", output)

		start := time.Now()
		output, _ = exec.Command(filepath.Join(dir, "large.test")).CombinedOutput() // The test fails.
		found := regexp.MustCompile(`the body failed.*\((.*)\)`).FindSubmatch(output)
		require.NotNil(t, found, "%s", output)
		fmt.Printf("A program of %d lines: the bug at %s; the whole test took %v.\n", 10*functions, found[1], time.Since(start).Round(time.Millisecond))
	}
}

func writeLargeProgram(t *testing.T, dir string, functions int) {
	const module = "github.com/threadcritical/threadcritical"
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	var source strings.Builder
	source.WriteString("package large\nimport \"sync/atomic\"\nvar all []func(*atomic.Int32)\n")
	for i := range functions {
		fmt.Fprintf(&source, "func init() { all = append(all, add%d) }\nfunc add%[1]d(n *atomic.Int32) {\nseen := n.Load()\n"+
			"if seen > %[1]d+5 {\nn.Store(0)\nreturn\n}\nseen++\nn.Store(seen)\n}\n", i)
	}
	for name, content := range map[string]string{
		"go.mod":   fmt.Sprintf("module example.com/large\ngo 1.26.0\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root),
		"large.go": source.String(),
		"large_test.go": `package large
			import ("sync"; "sync/atomic"; "testing"; "` + module + `/stress")
			func Test(t *testing.T) {
				stress.Explore(t, func(t testing.TB) {
					var n atomic.Int32
					var wg sync.WaitGroup
					wg.Go(func() { all[0](&n) })
					wg.Go(func() { all[0](&n) })
					if wg.Wait(); n.Load() != 2 { t.Fail() }
				})
			}`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}
