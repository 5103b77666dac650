//go:build lockcheck && race

package lockcheck

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func TestAddingEdgesHidesNoRace(t *testing.T) {
	if !testenv.InChild(t) {
		output, err := testenv.Child(t, testenv.PromptExit).CombinedOutput()
		require.Error(t, err)
		require.Regexp(t, `(?s)DATA RACE.*TestAddingEdgesHidesNoRace`, string(output))
		require.NotContains(t, string(output), "wait/record")
		return
	}
	nest(new(mutex), new(mutex)) // The set-up at first use would order the two.
	var turn atomic.Int32
	shared := 0
	<-locktest.Crowd(2, func(i int) {
		runtime.RaceDisable()
		for turn.Load() != int32(i) {
			runtime.Gosched()
		}
		runtime.RaceEnable()
		nest(new(mutex), new(mutex))
		shared++
		nest(new(mutex), new(mutex))
		runtime.RaceDisable()
		turn.Add(1)
		runtime.RaceEnable()
	})
}
