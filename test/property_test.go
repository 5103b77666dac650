package test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/locktest"
	"github.com/threadcritical/threadcritical/internal/testkit/proptest"
)

var (
	programs  = flag.Int("programs", 24, "how many random programs each property test runs on each subject")
	firstSeed = flag.Int64("seed", 1, "the seed of the first random program")
)

func eachSeed(t *testing.T, n int, check func(testing.TB, proptest.Program)) {
	t.Helper()
	require.Positive(t, *programs, "-programs must be positive")
	seed := *firstSeed
	defer func() {
		if t.Failed() {
			t.Logf("to run this program again, pass -seed=%d -programs=1", seed)
		}
	}()
	for ; seed < *firstSeed+int64(max(n, 1)); seed++ {
		check(t, proptest.FromSeed(seed))
	}
}

func TestRandomProgramsAreLinearizable(t *testing.T) {
	for _, subject := range proptest.Subjects() {
		t.Run(subject.Name, func(t *testing.T) { eachSeed(t, *programs, subject.Check) })
	}
}

// A bubble has neither the watchdog nor bounded sleeps, so there a lost wake is a hang.
func TestRandomProgramsLoseNoWakeInABubble(t *testing.T) {
	locktest.AwaitNoWatchdog(t)
	for _, subject := range proptest.Subjects() {
		t.Run(subject.Name, func(t *testing.T) {
			eachSeed(t, *programs, func(_ testing.TB, p proptest.Program) {
				locktest.Bubble(t, func(t *testing.T) { subject.CheckInBubble(t, p) })
			})
		})
	}
}

// Coverage varies with the schedule, so pass -fuzzminimizetime=1x, or the fuzzer
// spends its time shrinking inputs that found nothing new.
func FuzzPrograms(f *testing.F) {
	subjects := proptest.Subjects()
	random := rand.NewChaCha8([32]byte{})
	for i := range subjects {
		data := make([]byte, 2048)
		_, _ = random.Read(data) // It never fails.
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, subject uint8, data []byte) {
		subjects[int(subject)%len(subjects)].Check(t, proptest.FromBytes(data))
	})
}
