//go:build cgo && race

package cabi_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/critical/cabi/internal/ctest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// inTurn runs each step on its own goroutine, one after another, in an order that the
// detector is not told of. Only the section can then order what they do.
func inTurn(t *testing.T, steps ...func()) {
	var turn atomic.Int32
	var done []<-chan struct{}
	for i, step := range steps {
		done = append(done, testenv.Go(func() {
			runtime.RaceDisable()
			for int(turn.Load()) != i {
				runtime.Gosched()
			}
			runtime.RaceEnable()
			step()
			runtime.RaceDisable()
			turn.Add(1)
			runtime.RaceEnable()
		}))
	}
	for _, c := range done {
		testenv.Receive(t, "a step", c)
	}
}

func TestRaceDetectorAcceptsDataGuardedFromEitherSide(t *testing.T) {
	guarded := 0
	add := func() { guarded++ }
	inGo := func() { critical.Do(add) }
	inC := func() { ctest.CallHolding(add) }
	onCThread := func() { ctest.StartCallingHeld(add).Join() }
	leftInC := func() { critical.Enter(); add(); ctest.Leave() }
	leftInGo := func() { runtime.LockOSThread(); ctest.Enter(); add(); critical.Leave() }
	steps := []func(){inGo, inGo, inC, inGo, onCThread, inGo, leftInC, inGo, leftInGo, inGo, inGo, inC, onCThread}
	const rounds = 20
	for range rounds {
		inTurn(t, steps...)
	}
	assert.Equal(t, rounds*len(steps), guarded)
}

func TestRaceDetectorStillReportsUnguardedData(t *testing.T) {
	for name, hold := range map[string]func(func()){"Go": critical.Do, "C": ctest.CallHolding} {
		t.Run(name, func(t *testing.T) {
			if testenv.InChild(t) {
				data := 0
				write := func() { data++ }
				inTurn(t, func() { hold(write) }, write)
				return
			}
			output, err := testenv.Child(t).CombinedOutput()
			assert.Error(t, err)
			assert.Contains(t, string(output), "WARNING: DATA RACE")
		})
	}
}
