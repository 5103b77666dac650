//go:build lockcheck

package lockcheck

import (
	"bufio"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestOppositeOrderPanicsAndLeavesTheLocksAsTheyWere(t *testing.T) {
	eachKind(t, func(t *testing.T, newLock func() locktest.Lock) {
		a, b := newLock(), newLock()
		testenv.Finishes(t, "the first order", func() { nest(a, b) })
		require.Contains(t, nest(b, a), cycleReport+" of 2 locks")
		require.Contains(t, nest(b, a), cycleReport, "the second time too")
		require.Empty(t, nest(a, b))
		locktest.RequireAtRest(t, a)
		locktest.RequireAtRest(t, b)
	})
}

func TestReportHasTheLinesOfEveryStepInOrder(t *testing.T) {
	if !testenv.Isolate(t, testenv.PromptExit) { // The global section's history lasts.
		return
	}
	var (
		m     struct{ mutex }
		rw    rwMutex
		s     critical.Section
		lines [8]string
	)
	lines[2] = nextLine()
	m.Lock()
	lines[3] = nextLine()
	rw.RLocker().Lock()
	m.Unlock()
	rw.RUnlock()

	lines[4] = nextLine()
	require.True(t, rw.TryLock())
	lines[5] = nextLine()
	s.Do(func() {})
	rw.Unlock()

	lines[6] = nextLine()
	s.Lock()
	lines[7] = nextLine()
	critical.Enter()
	s.Unlock()
	critical.Leave()

	lines[0] = nextLine()
	critical.Enter()
	report := locktest.PanicOf(func() {
		lines[1] = nextLine()
		sync.Locker(&m).Lock()
	})
	var shown []string
	for _, match := range regexp.MustCompile(` at\n +(.*) \(`).FindAllStringSubmatch(report, -1) {
		shown = append(shown, match[1])
	}
	assert.Equal(t, lines[:], shown, report)
	for _, name := range []string{"the global section", fmt.Sprintf("Mutex %p", &m), fmt.Sprintf("section %p", &s), fmt.Sprintf("RWMutex %p for reading", &rw)} {
		assert.Contains(t, report, name)
	}
}

func TestCycleOfAnyLengthIsFound(t *testing.T) {
	t.Parallel()
	ring := make([]mutex, 1000)
	for i := range len(ring) - 1 {
		require.Empty(t, nest(&ring[i], &ring[i+1]))
	}
	report := nest(&ring[len(ring)-1], &ring[0])
	require.Contains(t, report, cycleReport+" of 1000 locks")
	require.Equal(t, 999, strings.Count(report, "earlier"))
}

func TestRealDeadlockPanicsInPlaceOfTheWait(t *testing.T) {
	t.Parallel()
	deadlock := func(t *testing.T) {
		var (
			locks   [2]mutex
			reports [2]string
			holding sync.WaitGroup
		)
		holding.Add(2)
		<-locktest.Crowd(2, func(i int) {
			locks[i].Lock()
			defer locks[i].Unlock()
			holding.Done()
			holding.Wait()
			reports[i] = nest(&locks[1-i])
		})
		require.Equal(t, 1, strings.Count(reports[0]+reports[1], cycleReport))
	}
	testenv.Finishes(t, "the deadlock", func() { deadlock(t) })
	locktest.Bubble(t, deadlock)
}

func TestLockTakenByATryIsStillHeld(t *testing.T) {
	t.Parallel()
	var outer, inner mutex
	tried := make([]mutex, 20)
	outer.Lock()
	for i := range tried {
		require.True(t, tried[i].TryLock())
	}
	nest(&inner)
	for i := range tried {
		tried[i].Unlock()
	}
	outer.Unlock()
	assert.Contains(t, nest(&inner, &tried[0]), cycleReport)
	assert.Contains(t, nest(&inner, &outer), cycleReport)
}

func TestOrderOutlivesALockThatWasTakenInBetween(t *testing.T) {
	var a, b mutex
	nest(&a, new(mutex), &b)
	runtime.GC()
	require.Contains(t, nest(&b, &a), cycleReport)
}

func TestOrderIsStillCheckedAfterAHandOver(t *testing.T) {
	eachHandedOver(t, func(t *testing.T, l, other sync.Locker) {
		l.Lock()
		nest(other)
		testenv.Finishes(t, "Unlock", l.Unlock)
		require.Empty(t, nest(other, l))
		require.Contains(t, nest(l, other), cycleReport)
	})
}

func TestSecondReadLockStillPanicsAfterAHandOver(t *testing.T) {
	t.Parallel()
	var rw rwMutex
	rw.RLock()
	testenv.Finishes(t, "RUnlock", rw.RUnlock)
	require.Contains(t, nest(rw.RLocker(), rw.RLocker()), "read lock taken twice")
}

func TestRetakingALockIsAStep(t *testing.T) {
	eachKind(t, func(t *testing.T, newLock func() locktest.Lock) {
		outer, inner := newLock(), new(mutex)
		outer.Lock()
		inner.Lock()
		var line string
		report := locktest.PanicOf(func() {
			line = nextLine()
			threadcritical.NewCond(outer).WaitFor(time.Millisecond)
		})
		assert.Contains(t, report, cycleReport)
		assert.Contains(t, report, line)
		inner.Unlock()
	})
}

func TestCycleIsReportedAlthoughItsLocksAreNotUsedAgain(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	var a, b, c mutex
	nest(&a, &b)
	nest(&b, &c)
	c.Lock()
	require.Contains(t, locktest.PanicOf(a.Lock), cycleReport)
}

func TestSecondReadLockPanics(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]func(*rwMutex){
		"RLock":     (*rwMutex).RLock,
		"TryRLock":  func(rw *rwMutex) { rw.TryRLock() },
		"Downgrade": func(rw *rwMutex) { rw.Lock(); rw.Downgrade() },
		"Downgrade for another": func(rw *rwMutex) {
			<-testenv.Go(rw.Lock)
			rw.Downgrade()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var rw rwMutex
			first(&rw)
			release := locktest.Hold(t, locktest.ReadSide(&rw))
			require.Contains(t, nest(rw.RLocker()), "read lock taken twice")
			release()
			rw.RUnlock()
			locktest.RequireAtRest(t, &rw)
		})
	}
}

func TestHangIsReportedOnStandardError(t *testing.T) {
	t.Parallel()
	const stuck = "stuck for 5s on a lock that the goroutine itself holds"
	relock := func(*testing.T) { m := new(mutex); nest(m, m) }
	hangs := map[string]struct {
		hang   func(*testing.T)
		report string
	}{
		"relock":             {relock, stuck},
		"relock in a bubble": {func(t *testing.T) { locktest.Bubble(t, relock) }, stuck},
		"upgrade":            {func(*testing.T) { rw := new(rwMutex); nest(rw.RLocker(), rw) }, stuck},
		"panic": {func(*testing.T) {
			var a, b mutex
			nest(&a, &b)
			defer time.Sleep(testenv.Patience)
			b.Lock()
			a.Lock()
			b.Unlock()
		}, cycleReport},
	}
	// Each takes five seconds of sleep, so they do not wait for a turn as parallel tests would.
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range hangs {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				if testenv.InChild(t) {
					c.hang(t)
					return
				}
				child := testenv.Child(t)
				stderr, err := child.StderrPipe()
				require.NoError(t, err)
				require.NoError(t, child.Start())
				lines := bufio.NewScanner(stderr)
				for _, want := range []string{c.report, " holds ", "_test.go:"} {
					lines.Scan()
					assert.Contains(t, lines.Text(), want)
				}
				require.NoError(t, child.Process.Kill())
				require.Error(t, child.Wait())
			})
		})
	}
}

func TestAssertionsWantTheCallerToBeAHolder(t *testing.T) {
	var (
		m  mutex
		rw rwMutex
	)
	for _, c := range []struct {
		call   string
		lock   sync.Locker
		assert func()
	}{
		{"Mutex.AssertHeld", &m, m.AssertHeld},
		{"RWMutex.AssertHeld", &rw, rw.AssertHeld},
		{"RWMutex.AssertRHeld", &rw, rw.AssertRHeld},
		{"RWMutex.AssertRHeld", rw.RLocker(), rw.AssertRHeld},
	} {
		line := nextLine()
		c.lock.Lock()
		assert.Empty(t, locktest.PanicOf(c.assert))
		testenv.Finishes(t, c.call, func() {
			report := locktest.PanicOf(c.assert)
			assert.Regexp(t, c.call+` by goroutine \d+, which does not hold`, report)
			assert.Contains(t, report, line)
		})
		c.lock.Unlock()
		assert.Contains(t, locktest.PanicOf(c.assert), "not locked")
	}
}

func TestMisuseLeavesTheRecordAsItWas(t *testing.T) {
	var rw rwMutex
	rw.Lock()
	require.NotEmpty(t, locktest.PanicOf(rw.RUnlock))
	rw.AssertHeld()
	rw.Downgrade()
	require.NotEmpty(t, locktest.PanicOf(rw.Unlock))
	require.NotEmpty(t, locktest.PanicOf(rw.Downgrade))
	rw.AssertRHeld()
	rw.RUnlock()
}
