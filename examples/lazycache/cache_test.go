package lazycache

import (
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/threadcritical/threadcritical/stress"
)

var exploreBug = flag.Bool("explore-bug", false, "run the test that is meant to fail")

func loadsOnce(get func(*Cache, string, func() string) string) func(testing.TB) {
	return func(t testing.TB) {
		var c Cache
		loads := 0
		load := func() string { loads++; return "value" }

		var wg sync.WaitGroup
		wg.Go(func() { get(&c, "key", load) })
		wg.Go(func() { get(&c, "key", load) })
		wg.Wait()
		if loads != 1 {
			t.Errorf("loaded %d times", loads)
		}
	}
}

// Under -race this passes however the goroutines meet, since the bug is no data race.
func TestRaceDetectorFindsNothing(t *testing.T) {
	for range 1000 {
		var c Cache
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				if value := c.GetRacily("key", func() string { return "value" }); value != "value" {
					t.Errorf("got %q", value)
				}
			})
		}
		wg.Wait()
	}
}

func TestGetRacily(t *testing.T) {
	if !*exploreBug {
		t.Skip("it fails, as it should; give -explore-bug")
	}
	stress.Explore(t, loadsOnce((*Cache).GetRacily))
}

func TestGet(t *testing.T) {
	stress.Explore(t, loadsOnce((*Cache).Get), stress.Duration(time.Second))
}

func ExampleCache_Get() {
	var c Cache
	fmt.Println(c.Get("key", func() string { return "first" }), c.Get("key", func() string { return "second" }))
	// Output: first first
}
