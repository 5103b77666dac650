// Package proptest runs random concurrent programs on the primitives, and checks
// that each history could have come from a sequential model.
package proptest

import (
	"runtime"
	"time"

	fuzz "github.com/google/gofuzz"

	"github.com/threadcritical/threadcritical/internal/goruntime/sched"
)

// A Program is the steps of each of its goroutines. It ends on any correct
// [Subject], but with nothing to spare: one lost wake can leave it hanging.
type Program [][]Step

// A Step is a few choices, each of which a subject takes modulo the options it has.
type Step struct {
	Call    uint8 // Which method.
	Variant uint8 // On which object, or with what nested inside.
	Limit   uint8 // How long it may wait.
	Pause   uint8 // What the goroutine does next.
}

// FromSeed returns the program that seed stands for.
func FromSeed(seed int64) Program { return generate(fuzz.NewWithSeed(seed)) }

// FromBytes returns a program that changes little when data does, for a coverage-guided fuzzer.
func FromBytes(data []byte) Program { return generate(fuzz.NewFromGoFuzz(data)) }

func generate(f *fuzz.Fuzzer) Program {
	var goroutines uint8
	f.NilChance(0).NumElements(4, 12).Fuzz(&goroutines)
	p := make(Program, 2+goroutines%5)
	for i := range p {
		f.Fuzz(&p[i])
	}
	return p
}

func pick[T any](choice uint8, options ...T) T { return options[int(choice)%len(options)] }

func (s Step) limit() time.Duration {
	return pick(s.Limit, -1, 0, 1, 5*time.Microsecond, 50*time.Microsecond, 300*time.Microsecond, time.Millisecond)
}

// pause lets others catch up, now and then for long enough to starve them. It does
// not sleep, which in a bubble would wait for ever behind a goroutine in Lock.
func (s Step) pause() {
	const us = time.Microsecond
	d := pick(s.Pause, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 5*us, 5*us, 20*us, 20*us, 100*us, 700*us)
	for end := sched.Now() + d; d > 0; d = end - sched.Now() {
		runtime.Gosched()
	}
}
