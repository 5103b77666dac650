package measure_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// scripted returns an entrant whose rounds take the given times.
func scripted(name string, times ...float64) measure.Entrant {
	return measure.Entrant{Name: name, Run: func(time.Duration) measure.Sample {
		sample := measure.Sample{Time: times[0]}
		times = times[1:]
		return sample
	}}
}

func ExampleCase_Run() {
	rows := measure.Case{
		Ours:  []measure.Entrant{scripted("ours", 2, 90, 1)},
		Peers: []measure.Entrant{scripted("slow peer", 1, 9, 9), scripted("fast peer", 6, 5, 7)},
	}.Run(3, time.Millisecond)
	fmt.Println(rows[0].Speed(), "times the speed of the", rows[0].PeerName)
	// Output: 3 times the speed of the fast peer
}

func TestPercentilesAreWithinFourPercent(t *testing.T) {
	var waits measure.Waits
	for i := range 10000 {
		waits.Add(time.Duration(i)*time.Microsecond, 1)
	}
	s := waits.Into(measure.Sample{})
	assert.InEpsilonSlice(t, []float64{5e6, 9.5e6, 9.9e6, 9.99e6}, []float64{s.P50, s.P95, s.P99, s.P999}, 0.04)
}

func TestCrowdTimesTheWaitForTheLock(t *testing.T) {
	s := measure.Crowd{Size: 3}.Run(10*time.Millisecond, func(m *measure.Member) { m.Lock(slowLock{}) })
	require.Positive(t, s.Time)
	assert.Greater(t, s.P50, 0.95e6)
}

type slowLock struct{ sync.Locker }

func (slowLock) Lock() { time.Sleep(time.Millisecond) }
