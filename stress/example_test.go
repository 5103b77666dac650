package stress_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

func ExampleRun() {
	// In a test file, this is func TestMutex(t *testing.T).
	testMutex := func(t *testing.T) {
		stress.Run(t, func() *sync.Mutex { return new(sync.Mutex) })
	}
	_ = testMutex
}

func ExampleCheck() {
	newLock := func() *sync.RWMutex { return new(sync.RWMutex) }
	report, err := stress.Check(context.Background(), "RWMutex", newLock,
		stress.Only(stress.Exclusion, stress.LostWake), stress.Duration(200*time.Millisecond))
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(len(report.Results), "scenarios,", len(report.Failures()), "failures")
	// Output: 2 scenarios, 0 failures
}

func ExampleExplore() {
	// In a test file, this is func TestOnce(t *testing.T).
	testOnce := func(t *testing.T) {
		stress.Explore(t, func(t testing.TB) {
			calls := 0
			count := sync.OnceFunc(func() { calls++ })
			var wg sync.WaitGroup
			wg.Go(count)
			wg.Go(count)
			wg.Wait()
			if calls != 1 {
				t.Errorf("called %d times", calls)
			}
		})
	}
	_ = testOnce
}
