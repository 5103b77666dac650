package proptest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"

	"github.com/threadcritical/threadcritical"
	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
)

func ExampleFromSeed() {
	fmt.Println(slices.EqualFunc(FromSeed(7), FromSeed(7), slices.Equal), slices.EqualFunc(FromSeed(7), FromSeed(8), slices.Equal))
	// Output: true false
}

// explains reports whether the calls, made one after another, fit the model.
func explains[State comparable, Call any](step func(State, Call) (bool, State), calls ...Call) bool {
	var h history
	for _, call := range calls {
		record(&h, 0, func() Call { return call })
	}
	return porcupine.CheckOperations(newModel(step), h.operations)
}

func TestModelsRejectWrongHistories(t *testing.T) {
	take, leave := lockCall{client: 1, levels: 1}, lockCall{client: 1, levels: -1}
	assert.True(t, explains(stepLock, take, lockCall{client: 2}, leave, take))
	assert.False(t, explains(stepLock, take, lockCall{client: 2, levels: 1, reentrant: true}), "two holders")
	assert.False(t, explains(stepLock, take, take), "a Mutex taken twice")
	assert.False(t, explains(stepLock, take, leave, lockCall{client: 2}), "a free lock refused")

	read, write := rwCall{readers: 1}, rwCall{writers: 1}
	assert.True(t, explains(stepRW, read, read, rwCall{readers: -1}, rwCall{readers: -1}, write, rwCall{readers: 1, writers: -1}, read))
	assert.False(t, explains(stepRW, read, write), "a writer beside a reader")
	assert.False(t, explains(stepRW, write, read), "a reader beside a writer")
	assert.False(t, explains(stepRW, rwCall{name: "TryLock"}), "a free lock refused to a writer")
	assert.False(t, explains(stepRW, read, rwCall{name: "TryRLock"}), "a reader refused with no writer in sight")

	put, get, none := stockCall{+1}, stockCall{-1}, stockCall{0}
	assert.True(t, explains(stepStock, none, put, get, none))
	assert.False(t, explains(stepStock, put, get, get), "an item taken twice")
	assert.False(t, explains(stepStock, put, none), "an item overlooked")

	set, pass := eventCall{effect: sets}, eventCall{effect: passes}
	assert.True(t, explains(stepEvents, set, pass, eventCall{effect: findsOff}))
	assert.False(t, explains(stepEvents, pass), "a spurious return")
	assert.False(t, explains(stepEvents, set, pass, pass), "one Set of an Auto used twice")
	assert.False(t, explains(stepEvents, set, eventCall{effect: findsOff}), "a lost Set")
}

// A miser refuses every timed wait.
type miser struct{ threadcritical.Mutex }

func (*miser) TryLockFor(time.Duration) bool { return false }

// A verdict turns a fatal failure into a panic.
type verdict struct{ testing.TB }

func (verdict) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestCheckCatchesABrokenLock(t *testing.T) {
	subject := ForLock(locktest.Kind{Name: "miser", New: func() locktest.Lock { return new(miser) }})
	message := locktest.PanicOf(func() { subject.Check(verdict{t}, Program{{{Call: 2}}}) })
	assert.Regexp(t, `(?s)no order of these calls.*TryLockFor`, message)
}
