package explore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSimplerSchedulesComeFewestFreezesFirst(t *testing.T) {
	a, b := Freeze{PC: 1, Visit: 1}, Freeze{PC: 2, Visit: 1, Hold: time.Millisecond}
	unheld := Freeze{PC: 2, Visit: 1}
	var got [][]Freeze
	for _, s := range (Schedule{Freezes: []Freeze{a, b}}).simpler() {
		got = append(got, s.Freezes)
	}
	assert.Equal(t, [][]Freeze{nil, {a}, {unheld}, {b}, {{PC: 1, Visit: 2}}, {{PC: 2, Visit: 2, Hold: b.Hold}}, {a, unheld}}, got)
}

func TestAFreezeOutlastsOnlyTimersThatAreMeantToFire(t *testing.T) {
	p := pace{usual: 60 * time.Millisecond}
	for _, length := range []time.Duration{time.Hour, time.Second, 50 * time.Millisecond, time.Millisecond, 0} {
		p.noteTimer(length, 4*time.Second)
	}
	assert.Equal(t, []time.Duration{time.Millisecond, 50 * time.Millisecond}, p.holds())
	assert.Equal(t, time.Second, p.longestTimer())
	assert.False(t, p.outlastedTimer(900*time.Millisecond))
	assert.True(t, p.outlastedTimer(time.Second))
}
