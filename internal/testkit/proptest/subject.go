package proptest

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

// A Subject is a primitive, with the meaning that it gives to a program.
type Subject struct {
	Name  string
	model porcupine.Model
	run   func(testing.TB, *history, Program)
}

// Subjects returns a subject for every primitive.
func Subjects() []Subject {
	var all []Subject
	for _, kind := range locktest.Kinds() {
		all = append(all, ForLock(kind), forCond(kind.Name, func() sync.Locker { return kind.New() }))
	}
	return append(all,
		forCond("sync.Mutex", func() sync.Locker { return new(sync.Mutex) }),
		ForLock(locktest.Kind{Name: "Auto as a lock", New: newBaton}),
		forReadersAndWriters(),
		forEvents())
}

// Check runs p, and fails the test if it hangs or if the model cannot explain its history.
func (s Subject) Check(tb testing.TB, p Program) {
	tb.Helper()
	var h history
	testenv.Finishes(tb, "a program on "+s.Name, func() { s.run(tb, &h, p) })
	s.judge(tb, &h)
}

// CheckInBubble is Check without a timer, which a bubble's clock could jump to.
func (s Subject) CheckInBubble(tb testing.TB, p Program) {
	tb.Helper()
	var h history
	s.run(tb, &h, p)
	s.judge(tb, &h)
}

func (s Subject) judge(tb testing.TB, h *history) {
	tb.Helper()
	if !porcupine.CheckOperations(s.model, h.operations) {
		tb.Fatalf("%s: no order of these calls fits the model:\n%s", s.Name, h)
	}
}

// A history holds the calls of one run, timed by a counter.
type history struct {
	clock      atomic.Int64
	mu         sync.Mutex
	operations []porcupine.Operation
}

// record times call, which describes what it did.
func record[T any](h *history, client int, call func() T) T {
	start := h.clock.Add(1)
	what := call()
	end := h.clock.Add(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, porcupine.Operation{ClientId: client, Input: what, Call: start, Return: end})
	return what
}

func (h *history) String() string {
	var text strings.Builder
	for _, op := range h.operations {
		fmt.Fprintf(&text, "%4d-%-4d goroutine %d: %+v\n", op.Call, op.Return, op.ClientId, op.Input)
	}
	return text.String()
}

// newModel starts from the zero state. step reports whether what was recorded could happen next.
func newModel[State comparable, Call any](step func(State, Call) (bool, State)) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return *new(State) },
		Step: func(state, call, _ any) (bool, any) { return step(state.(State), call.(Call)) },
	}
}

// each runs the goroutines of p to their end.
func (p Program) each(do func(client int, s Step)) {
	<-locktest.Crowd(len(p), func(client int) {
		for _, s := range p[client] {
			do(client, s)
		}
	})
}
