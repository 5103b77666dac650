package stress_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/stress"
	"github.com/threadcritical/threadcritical/stress/internal/testprograms"
)

// shortly is for bodies that are to pass, and hastily for those that are to hang.
var (
	shortly = stress.Duration(300 * time.Millisecond)
	hastily = stress.Patience(200 * time.Millisecond)
)

// inFull keeps -short from cutting the time in which a bug must be found.
var inFull = stress.Duration(stress.DefaultDuration)

// explored is Explore, but returns the outcome and fails nothing. It skips the test where nothing can be frozen.
func explored(t *testing.T, body func(testing.TB), options ...stress.Option) *stress.Exploration {
	t.Helper()
	needFreezing(t)
	x, err := stress.ExploreQuietly(t, body, append([]stress.Option{inFull}, options...)...)
	require.NoError(t, err)
	require.NoError(t, x.NoFreeze)
	t.Log(x)
	return x
}

func passes(t *testing.T, body func(testing.TB), options ...stress.Option) *stress.Exploration {
	t.Helper()
	x := explored(t, body, options...)
	require.Nil(t, x.Fault)
	return x
}

func fails(t *testing.T, report string, body func(testing.TB), options ...stress.Option) *stress.Exploration {
	t.Helper()
	x := explored(t, body, options...)
	require.NotNil(t, x.Fault)
	assert.Regexp(t, "(?s)"+report, x.String())
	return x
}

func both(a, b func()) {
	var wg sync.WaitGroup
	wg.Go(a)
	wg.Go(b)
	wg.Wait()
}

// eachProgram runs f on each program once or, for the acceptance tests, as often as -runs says.
func eachProgram(t *testing.T, f func(*testing.T, testprograms.Program)) {
	for i, p := range testprograms.All {
		if *runs == 0 && runtime.GOOS == "windows" && i%4 != 0 { // Under Wine each takes seconds.
			continue
		}
		for n := range max(*runs, 1) {
			t.Run(fmt.Sprint(p.Name, "/", n), func(t *testing.T) {
				t.Parallel()
				f(t, p)
			})
		}
	}
}

func TestExploreFindsEachBug(t *testing.T) {
	eachProgram(t, func(t *testing.T, p testprograms.Program) {
		var options []stress.Option
		if *runs == 0 { // It ends with the find. The default time is for the acceptance test to judge.
			options = []stress.Option{stress.Duration(time.Minute), hastily}
		}
		x := fails(t, p.Symptom, p.Body(false), options...)
		assert.LessOrEqual(t, len(x.Fault.Stops), p.Freezes+2, "one freeze for each window, and at most one more to order each")
	})
}

func TestExplorePassesEachFix(t *testing.T) {
	eachProgram(t, func(t *testing.T, p testprograms.Program) {
		var options []stress.Option
		if *runs == 0 {
			options = []stress.Option{stress.Duration(150 * time.Millisecond)}
		}
		x := passes(t, p.Body(true), options...)
		assert.Regexp(t, `^pass: \d+ runs? in .*; \d+ places? reached, \d+ tried`, x)
	})
}

// lostUpdate has a window of a few instructions, whichever goroutine runs first.
func lostUpdate(t testing.TB) {
	var count atomic.Int32
	add := func() {
		seen := count.Load()
		count.Store(seen + 1) // The window.
	}
	both(add, add)
	require.EqualValues(t, 2, count.Load(), "an update was lost")
}

func TestExploreReportShowsTheWindowAndWhatOthersDid(t *testing.T) {
	fails(t, `^the body failed, with 1 freeze.*an update was lost.*> +\d+ \| +count.Store\(seen \+ 1\) // The window.`+
		`.*When it was resumed:\s+the body was waiting in sync.WaitGroup.Wait.*Replay: `, lostUpdate)
}

func TestExploreReplayRepeatsTheFault(t *testing.T) {
	// Two calls, so the child of the second has to pass the first.
	token := "explore"
	if x, err := stress.ExploreQuietly(t, lostUpdate); !stress.InChild() {
		require.NoError(t, err)
		if x.NoFreeze != nil {
			t.Skip(x)
		}
		token = x.Fault.Schedule.Token()
	}
	x := fails(t, `with 1 freeze.*an update was lost.*// The window`, lostUpdate, stress.Replay(token))
	assert.Less(t, x.Runs, 30)
}

var firstUse struct {
	sync.Mutex
	done  atomic.Bool
	times int
}

func TestExploreFindsARaceThatOnlyAProcessesFirstRunHas(t *testing.T) {
	initialize := func() {
		if !firstUse.done.Load() {
			firstUse.Lock()
			defer firstUse.Unlock()
			firstUse.times++
			firstUse.done.Store(true)
		}
	}
	fails(t, "initialized twice", func(t testing.TB) {
		both(initialize, initialize)
		assert.Equal(t, 1, firstUse.times, "initialized twice")
	}, stress.Duration(time.Minute))
}

func TestExploreReportsADataRace(t *testing.T) {
	if !locktest.Race {
		t.Skip("needs -race")
	}
	fails(t, "^the body has a data race.*WARNING: DATA RACE.*explore_test.go", func(testing.TB) {
		n := 0
		both(func() { n++ }, func() { n++ })
	})
}

func TestExploreSaysWhenABodyFailsByItself(t *testing.T) {
	for name, c := range map[string]struct {
		body   func(testing.TB)
		report string
	}{
		"Error":       {func(t testing.TB) { t.Error("no\x1b[2J good") }, `failed, with nothing frozen.*no\\x1b\[2J good`},
		"Fatal":       {func(t testing.TB) { t.Fatal("no good"); panic("went on") }, "failed, with nothing frozen.*no good"},
		"Cleanup":     {func(t testing.TB) { t.Cleanup(func() { t.Error("no good") }) }, "failed, with nothing frozen.*no good"},
		"panic":       {func(testing.TB) { panic("no good") }, "crashed, with nothing frozen.*panic: no good"},
		"fatal error": {func(testing.TB) { new(sync.Mutex).Unlock() }, "crashed, with nothing frozen.*unlock of unlocked mutex"},
		"Exit":        {func(testing.TB) { os.Exit(0) }, `exited the process \(exit status 0\), with nothing frozen`},
		"Goexit":      {func(testing.TB) { runtime.Goexit() }, "with nothing frozen.*Goexit"},
		"block":       {func(testing.TB) { select {} }, "never returned, with nothing frozen.*the body is waiting in select.*raise stress.Duration"},
		"spin": {func(testing.TB) {
			for {
				runtime.Gosched()
			}
		}, "never returned, with nothing frozen.*the body is running"},
		"leak": {func(testing.TB) { go func() { <-make(chan int) }() }, "left a goroutine behind.*with nothing frozen.*chan receive at explore_test.go"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fails(t, c.report, c.body, stress.Duration(time.Second), hastily)
		})
	}
}

func TestExploreGivesEachRunItsOwnTest(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Wine 8 cannot remove a TempDir")
	}
	var last context.Context
	var lastDir string
	cleaned := true
	passes(t, func(t testing.TB) {
		if last != nil {
			require.Error(t, last.Err())
			require.NoDirExists(t, lastDir)
		}
		require.True(t, cleaned)
		last, lastDir, cleaned = t.Context(), t.TempDir(), false
		require.NoError(t, last.Err())
		require.NoError(t, os.WriteFile(filepath.Join(lastDir, "file"), nil, 0o600))
		t.Cleanup(func() { cleaned = true })
		go func() { <-t.Context().Done() }()
	}, shortly)
}

var (
	sharedWorker = sync.OnceValue(func() chan<- func() {
		tasks := make(chan func())
		go func() {
			for task := range tasks {
				task()
			}
		}()
		return tasks
	})
	poolSize atomic.Int32
)

func TestExploreBlamesNoSoundBody(t *testing.T) {
	var turn atomic.Int32
	for name, body := range map[string]func(testing.TB){
		"empty": func(testing.TB) {},
		"worker that starts on first use": func(testing.TB) {
			done := make(chan struct{})
			sharedWorker() <- func() { close(done) }
			<-done
		},
		"worker that starts late": func(testing.TB) {
			if turn.Add(1) == 10 {
				go func() { select {} }()
			}
		},
		"pool that grows to a limit": func(testing.TB) {
			if poolSize.Add(1) <= 40 {
				go func() { select {} }()
			}
		},
		"goroutine that outlives the patience": func(testing.TB) { go func() { <-time.After(700 * time.Millisecond) }() },
		"goroutine that a finalizer stops": func(testing.TB) {
			stop := make(chan struct{})
			go func() { <-stop }()
			runtime.AddCleanup(new([64]byte), func(stop chan struct{}) { close(stop) }, stop)
		},
		"slower than the duration": func(testing.TB) { <-time.After(900 * time.Millisecond) },
		"slow in one run": func(testing.TB) {
			if turn.Add(1) == 5 {
				<-time.After(700 * time.Millisecond)
			}
		},
		"slow in one run, on a ticker": func(testing.TB) {
			if turn.Add(1) == 5 {
				ticker := time.NewTicker(20 * time.Millisecond)
				defer ticker.Stop()
				for range 20 {
					<-ticker.C
				}
			}
		},
		"stops the world": func(testing.TB) { both(runtime.GC, func() { turn.Add(1) }) },
		"spins": func(testing.TB) {
			var set atomic.Bool
			both(func() { set.Store(true) }, func() {
				for !set.Load() {
					continue
				}
			})
		},
		"recovers from a nil pointer": func(t testing.TB) {
			var p *atomic.Int32
			assert.Panics(t, func() { p.Add(1) })
		},
		"has a time limit of its own": func(t testing.TB) {
			done := make(chan struct{})
			go func() { close(done) }()
			select {
			case <-done:
			case <-time.After(time.Second):
				t.Fatal("timed out")
			}
		},
		"starts a program": func(t testing.TB) {
			program, err := os.Executable()
			require.NoError(t, err)
			require.NoError(t, exec.Command(program, "-test.run=^$").Run())
		},
		"ends threads": func(testing.TB) { both(runtime.LockOSThread, runtime.LockOSThread) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			passes(t, body, stress.Duration(600*time.Millisecond), hastily)
		})
	}
}

func TestExploreSaysWhenTimeRanOut(t *testing.T) {
	x := passes(t, func(t testing.TB) {
		time.Sleep(100 * time.Millisecond)
		assert.ElementsMatch(t, []int{1, 2}, []int{2, 1})
	}, shortly)
	assert.Contains(t, x.String(), "time ran out")
}

func TestExplorePassesOnASkip(t *testing.T) {
	assert.True(t, passes(t, func(t testing.TB) { t.SkipNow() }).Skipped)
}

func TestExploreRefusesBadInput(t *testing.T) {
	empty := func(testing.TB) {}
	crowd := func(testing.TB) {
		for range 5000 {
			go func() {}()
		}
	}
	flood := func(testing.TB) {
		for {
			go func() { select {} }()
		}
	}
	for name, c := range map[string]struct {
		body    func(testing.TB)
		option  stress.Option
		message string
	}{
		"nil body":      {nil, shortly, "the body is nil"},
		"nil option":    {empty, nil, "an option is nil"},
		"Only":          {empty, stress.Only(stress.Wake), "Only applies to locks"},
		"Skip":          {empty, stress.Skip(stress.Wake), "Skip applies to locks"},
		"ExpectFailure": {empty, stress.ExpectFailure(stress.Wake), "ExpectFailure applies to locks"},
		"Reentrant":     {empty, stress.Reentrant(), "Reentrant applies to locks"},
		"SuspendSafe":   {empty, stress.SuspendSafe(), "SuspendSafe applies to locks"},
		"Progress":      {empty, stress.Progress(func(stress.Scenario) {}), "Progress applies to locks"},
		"lock's token":  {empty, stress.Replay("wake,1,0,1,f+0x1"), "token is from Run"},
		"broken token":  {empty, stress.Replay("explore;1,x"), "not a replay token"},
		"stale token":   {empty, stress.Replay("explore;1,0,gone.F+0x1"), "this build does not have"},
		"crowd":         {crowd, shortly, "2000 or more goroutines"},
		"flood":         {flood, shortly, "2000 or more goroutines"},
	} {
		t.Run(name, func(t *testing.T) {
			if (name == "crowd" || name == "flood") && !testenv.CanFreeze() {
				t.Skip("may have no child to count them")
			}
			_, err := stress.ExploreQuietly(t, c.body, c.option)
			assert.ErrorContains(t, err, c.message)
		})
	}
	assert.ErrorContains(t, stress.Validate(stress.LockFree()), "LockFree applies to Explore")
}

// The command in a report sets a variable, so that the test need not be edited.
func TestExploreFailsItsTestAndReplaysFromTheEnvironment(t *testing.T) {
	if testenv.InChild(t) {
		stress.Explore(t, lostUpdate)
		return
	}
	needFreezing(t)
	output, err := testenv.Child(t).CombinedOutput()
	require.Error(t, err, "%s", output)
	replay := regexp.MustCompile(`THREADCRITICAL_REPLAY='([^']*)'`).FindSubmatch(output)
	require.NotNil(t, replay, "%s", output)

	output, err = testenv.Child(t, "THREADCRITICAL_REPLAY="+string(replay[1])).CombinedOutput()
	require.Error(t, err, "%s", output)
	assert.Regexp(t, `(?s)with 1 freeze.*an update was lost`, string(output))
	assert.NotContains(t, string(output), "Replay:", "it searched again")
}

func TestExploreLoopsWhereItCannotFreezeAndSaysSo(t *testing.T) {
	if testenv.CanFreeze() {
		t.Skip("threads can be frozen here")
	}
	x, err := stress.ExploreQuietly(t, testprograms.All[0].Body(true), shortly)
	require.NoError(t, err)
	assert.Regexp(t, "^pass, but with no thread frozen: the body ran in a free loop", x)
}

func TestExploreReportShowsTheUsersLinesAroundOurOwnLocks(t *testing.T) {
	x := fails(t, `^the body never returned`, func(testing.TB) {
		var a, b threadcritical.Mutex
		nest := func(outer, inner *threadcritical.Mutex) {
			outer.Lock()
			defer outer.Unlock()
			inner.Lock()
			defer inner.Unlock()
		}
		both(func() { nest(&a, &b) }, func() { nest(&b, &a) })
	}, untilFound, hastily)
	assert.Regexp(t, `(?s)(is waiting in sync.Mutex.Lock at explore_test.go.*){2}`, x.String())
	assert.NotRegexp(t, `(at|from) \S*(mutex|contend|sleep|watchdog).go`, x.String())
}
