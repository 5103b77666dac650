//go:build race

package threadcritical_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// That guarded data draws no false report is checked by every test that guards plain data.
func TestRaceDetectorStillReportsARealRace(t *testing.T) {
	locktest.Each(t, func(t *testing.T, l locktest.Lock) {
		if !testenv.InChild(t) {
			output, err := testenv.Child(t, promptExit).CombinedOutput()
			require.Error(t, err)
			require.Regexp(t, `(?s)DATA RACE.*TestRaceDetectorStillReportsARealRace`, string(output))
			return
		}
		locks, shared := []locktest.Lock{l, new(critical.Section)}, 0
		for _, l := range locks {
			locktest.Visit(l, locktest.Lock.Lock) // The set-up at first use would order the two.
		}
		<-locktest.Crowd(len(locks), func(i int) {
			locks[i].Lock()
			defer locks[i].Unlock()
			shared++
		})
	})
}
