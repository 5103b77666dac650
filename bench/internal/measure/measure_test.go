package measure_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// scripted returns a contender whose rounds take the given times.
func scripted(name string, times ...float64) measure.Contender {
	return measure.Contender{Name: name, Run: func(time.Duration) measure.Sample {
		sample := measure.Sample{Time: times[0]}
		times = times[1:]
		return sample
	}}
}

func ExampleCase_Run() {
	// The machine is ten times slower in the last three rounds, and one round is spoilt.
	row := measure.Case{
		Ours: []measure.Contender{scripted("ours", 2, 2, 2, 2, 2, 90, 20, 20, 20)},
		Peers: []measure.Contender{
			scripted("slow peer", 1, 9, 9, 9, 9, 9, 90, 90, 90),
			scripted("fast peer", 5, 6, 6, 7, 8, 6, 60, 60, 60),
		},
	}.Run(9, time.Millisecond)[0]
	speed := row.Speed()
	fmt.Printf("%.1f (%.1f to %.1f) times the speed of the %s\n", speed.Center, speed.Lo, speed.Hi, row.Peer.Name)
	// Output: 3.0 (2.5 to 3.5) times the speed of the fast peer
}

func TestContendersTakeTurnsToGoFirst(t *testing.T) {
	var order string
	named := func(name string) []measure.Contender {
		return []measure.Contender{{Run: func(time.Duration) measure.Sample { order += name; return measure.Sample{} }}}
	}
	measure.Case{Ours: named("a"), Peers: named("b")}.Run(3, time.Millisecond)
	assert.Equal(t, "abbaab", order)
}

func TestPercentileIsWithinFourPercent(t *testing.T) {
	var waits measure.Waits
	waits.Add(time.Microsecond, 985)
	waits.Add(time.Millisecond, 10)
	waits.Add(time.Second, 5)
	assert.InEpsilon(t, 1e6, waits.Into(measure.Sample{}).P99, 0.04)
}

func TestCrowdTimesTheLockOrElseTheOperation(t *testing.T) {
	p99 := func(do func(*measure.Member, int)) (p99 float64) {
		synctest.Test(t, func(*testing.T) {
			// In a bubble, sleeps are exact and nothing else takes time.
			p99 = measure.Crowd{Size: 3}.Run(time.Second, do).P99
		})
		return p99
	}
	assert.InEpsilon(t, 1e6, p99(func(m *measure.Member, _ int) { m.Lock(slowLock{}); time.Sleep(5 * time.Millisecond) }), 0.04)
	assert.InEpsilon(t, 5e6, p99(func(*measure.Member, int) { time.Sleep(5 * time.Millisecond) }), 0.04)
}

type slowLock struct{ sync.Locker }

func (slowLock) Lock() { time.Sleep(time.Millisecond) }
